package testbed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/port"
	"github.com/pfcd/pfcd/internal/snapshot"
)

// carrierPatience stays below the 10 s that the clients of OTG wait for an answer.
const carrierPatience, carrierPoll = 5 * time.Second, 5 * time.Millisecond

var _ Control = (*Local)(nil)

func (l *Local) portAt(place int) (*port.Port, error) {
	if m := l.monitors[place]; m != nil {
		return m.Port(), nil
	}
	return nil, option.Errorf("", "this host has no port %d of the test bed", place)
}

// keepOff refuses a link that the host depends on that much, unless the fabric is forced.
func (l *Local) keepOff(link *host.Link, level host.Level) error {
	if l.fabric.Force {
		return nil
	}
	d, err := l.engine.Host.Dependence(link.Index)
	if err == nil && d.Level >= level {
		return fmt.Errorf("%s; use a port that the host does not depend on", d.Reason)
	}
	return err
}

// Counters implements [Control].
func (l *Local) Counters() ([]PortCounters, error) {
	counters := make([]PortCounters, len(l.fabric.Ports))
	host.Each(l.engine.Host, l.fabric.Ports, func(i int, _ Port) {
		if meter := l.meters[i]; meter != nil {
			m := meter.Read()
			counters[i] = PortCounters{
				Up: l.monitors[i].Port().Link().Problem() == nil, Capturing: l.captures[i].isRunning(), Missed: m.Missed, At: m.At,
				FramesSent: m.Sent.Frames, BytesSent: m.Sent.Bytes, FramesReceived: m.Received.Frames, BytesReceived: m.Received.Bytes,
			}
		}
	})
	return counters, nil
}

// ClearCounters implements [Control].
func (l *Local) ClearCounters() error {
	for _, meter := range l.meters {
		meter.Clear()
	}
	return nil
}

// SetLinks implements [Control]. It changes none unless it may change all.
func (l *Local) SetLinks(places []int, up bool) error {
	var changing []*port.Port
	for _, place := range places {
		p, err := l.portAt(place)
		if err != nil {
			return err
		}
		link, ours := p.Link(), slices.Contains(l.down, p)
		switch {
		case link.Index == 0 || up && !ours && !link.Enabled:
			// What the host's owner has taken down is not a client's to bring up.
			return link.Problem()
		case slices.Contains(changing, p) || up && !ours || !up && !link.Enabled:
			continue
		case !up:
			// Even a spare default route would be gone for good.
			if err := l.keepOff(link, host.Warn); err != nil {
				return err
			}
		}
		changing = append(changing, p)
	}
	return l.setLinks(context.Background(), changing, up)
}

// RestoreLinks brings up the links that the test bed took down. ctx bounds only the wait for their carriers.
func (l *Local) RestoreLinks(ctx context.Context) {
	if err := l.setLinks(ctx, slices.Clone(l.down), true); err != nil {
		l.engine.Log.Error("a test bed leaves a link down", zap.Error(err))
	}
}

func (l *Local) setLinks(ctx context.Context, ports []*port.Port, up bool) (failed error) {
	h, state := l.engine.Host, map[bool]string{true: "up", false: "down"}[up]
	var changed []*port.Port
	for _, p := range ports {
		switch err := h.SetEnabled(p.Link(), up); {
		case errors.Is(err, os.ErrPermission):
			return fmt.Errorf("pfcd may not set %s %s without CAP_NET_ADMIN; give the service the drop-in net-admin.conf, and restart it", p.Name, state)
		case err != nil:
			failed = errors.Join(failed, fmt.Errorf("set %s %s: %w", p.Name, state, err))
			continue
		}
		l.engine.Log.Info("a test bed has set a link "+state, zap.String("interface", p.Name))
		if l.down = slices.DeleteFunc(l.down, func(other *port.Port) bool { return other == p }); !up {
			l.down = append(l.down, p)
		}
		changed = append(changed, p)
	}
	lags := func(p *port.Port) bool { return p.Link().Enabled != up || p.Link().Carrier != up }
	for giveUp := h.Now() + carrierPatience; slices.ContainsFunc(changed, lags) && h.Now() < giveUp && host.Sleep(ctx, h, carrierPoll); {
		continue
	}
	return failed
}

// engineFor returns the engine that runs a test's jobs.
func (l *Local) engineFor(test *Test) *engine.Engine {
	view := *l.engine
	view.Persistent = view.Persistent || test.Patient
	return &view
}

// checkPatient lets a patient test start without some links only if the test bed has taken
// one down. On a cable between two of its ports, that takes both.
func (l *Local) checkPatient(test *Test) error {
	if !test.Patient || len(l.down) > 0 {
		return nil
	}
	links, err := host.Lookup(l.engine.Host, test.Interfaces()...)
	for i := range links {
		err = cmp.Or(err, links[i].Problem())
	}
	return err
}

// noteProblems tells of the ports that a patient test waits for, which no error would.
func (r *localRun) noteProblems(result *Result) {
	for place := range r.test.Ports {
		if m := r.bed.monitors[place]; m != nil && r.test.Patient {
			link := m.Port().Link()
			if err := cmp.Or(link.Problem(), r.bed.keepOff(link, host.Refuse)); err != nil {
				result.Ports[place].Problem = err.Error()
			}
		}
	}
}

// failure returns a job's error. That a patient test ends with a link down is only a doubt.
func (r *localRun) failure(result *Result, final *snapshot.Run) (err error) {
	if !r.test.Patient || !slices.ContainsFunc(final.Ports, func(p snapshot.Port) bool { return !p.Up }) {
		return final.Err
	}
	for i := range final.Ports {
		if p := &final.Ports[i]; p.Up {
			err = errors.Join(err, p.Err)
		} else {
			place := slices.IndexFunc(r.test.Ports, func(own Port) bool { return own.Host == "" && own.Interface == p.Name })
			addOnce(&result.Doubts, "the link was down on "+p.Name)
			addOnce(&result.Ports[place].Doubts, "the link was down on "+p.Name)
		}
	}
	return err
}
