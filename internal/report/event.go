package report

import (
	"fmt"
	"strings"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/internal/text/value"
)

const eventTime = "2006-01-02 15:04:05.000"

// DirectionWords has each direction as a sentence says it.
var DirectionWords = map[string]string{Sent: "sent", Received: "received"}

// EventMessage puts an event in words, without its time and port.
func EventMessage(e *snapshot.Event) string {
	length, timer := value.FormatSeconds(e.Seconds), ""
	if e.Ongoing {
		length += " so far"
	}
	if e.Priority != nil {
		timer = frame.Priority(*e.Priority).Name()
	}
	var words string
	switch e.Kind {
	case snapshot.EventStorm:
		words = fmt.Sprintf("%s a pause storm on %s: %s", DirectionWords[e.Direction], timer, length)
		if e.Source == snapshot.SourceNIC {
			words += fmt.Sprintf(" (from the NIC's counters, to within %s)", value.FormatSeconds(e.ResolutionSeconds))
		}
	case snapshot.EventLapse:
		words = fmt.Sprintf("the %s storm on %s lapsed for %s", DirectionWords[e.Direction], timer, length)
		if e.Job != "" {
			words = fmt.Sprintf("the hold of job %s on %s had %s (its longest so far: %s)", e.Job, timer, value.Count(e.Count, "lapse"), value.FormatSeconds(e.LongestSeconds))
		}
	case snapshot.EventLate:
		words = fmt.Sprintf("%s during %s pauses on %s", value.Count(e.Count, "late frame"), DirectionWords[e.Direction], timer)
		if e.Seconds > 0 {
			words += ", over " + length
		}
	case snapshot.EventCapture:
		words = captureMessage(e)
	case snapshot.EventVisibility:
		words = SightText(snapshot.StormSight{Source: e.Source, ResolutionSeconds: e.ResolutionSeconds})
	case snapshot.EventSummary:
		words = fmt.Sprintf("%s in %s, too many to list", value.Count(e.Count, "more "+e.Of+" event"), length)
		if e.LongestSeconds > 0 {
			words += "; the longest took " + value.FormatSeconds(e.LongestSeconds)
		}
	case snapshot.EventJob:
		words = withDetail("job "+e.Job+" "+e.State, e.Detail)
	case snapshot.EventLink:
		words = withDetail("link "+e.State, e.Detail)
	case snapshot.EventDCBX:
		words = withDetail("DCBX", e.Detail)
	default:
		words = e.Detail
	}
	return value.Printable(words)
}

func captureMessage(e *snapshot.Event) string {
	if e.File == "" {
		return withDetail("no capture of a storm", e.Detail)
	}
	parts := value.Sentences{"wrote " + e.File + ": " + value.Count(e.Count, "frame")}
	parts.AddIf(e.Frame > 0, "the storm from frame %d", e.Frame)
	parts.AddIf(e.MissingFrames > 0, "%d missing", e.MissingFrames)
	parts.AddIf(e.Detail != "", "%s", e.Detail)
	return strings.Join(parts, ", ")
}

func withDetail(words, detail string) string {
	if detail == "" {
		return words
	}
	return words + ": " + detail
}

// SightText says how a port sees the storms that it receives.
func SightText(s snapshot.StormSight) string {
	switch s.Source {
	case snapshot.SourceNone:
		return "cannot see storms: the NIC is taken to consume pause frames, and does not count both the time paused and the pauses; see pfcd doctor"
	case snapshot.SourceNIC:
		return "sees storms only by the NIC's counters, to within " + value.FormatSeconds(s.ResolutionSeconds)
	}
	return "sees storms by their frames"
}

// EventLine is an event as one line of text, in local time.
func EventLine(e *snapshot.Event) string {
	message := e.Message
	if message == "" {
		message = EventMessage(e)
	}
	return value.Printable(fmt.Sprintf("%s  %-7s  %-5s  %s", e.Time.Local().Format(eventTime), e.Kind, e.Interface, message))
}
