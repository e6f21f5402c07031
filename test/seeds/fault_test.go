package seeds

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/host/sim"
	"github.com/pfcd/pfcd/internal/remote/far"
)

const longestStall = 10 * time.Second

type party string

const (
	controller   party = "the controller"
	farHost      party = "the far host"
	connection   party = "the connection"
	senderLink   party = "the sender's link"
	receiverLink party = "the receiver's link"
)

type mishap string

const (
	// kill is SIGKILL, a connection that is reset, or a link that stays down.
	kill mishap = "kill"
	// stall is SIGSTOP, a connection that delivers late, or a link that comes back.
	stall mishap = "stall"
	// Only a process is sent SIGTERM, or loses the cores of its timed threads.
	terminate    mishap = "terminate"
	stallWorkers mishap = "stall the workers of"
	stallThreads mishap = "stall the workers and guards of"
	// Only a connection loses all without a word.
	silence mishap = "silence"
)

// fault comes at a time from the controller's start. Only a stall has a length.
type fault struct {
	mishap     mishap
	party      party
	at, length time.Duration
}

func (f *fault) String() string {
	return fmt.Sprintf("%s %s at %s (a stall lasts %s)", f.mishap, f.party, f.at, f.length)
}

type dice struct{ *rand.Rand }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// between is as likely in each doubling.
func (d dice) between(low, high time.Duration) time.Duration {
	return time.Duration(float64(low) * math.Pow(float64(high)/float64(low), d.Float64()))
}

func drawFault(d dice, rehearsal *scene) *fault {
	parties := []party{controller, controller, senderLink, receiverLink}
	if rehearsal.hasFar() {
		parties = append(parties, farHost, farHost, farHost, connection)
	}
	f := &fault{party: oneOf(d, parties...), at: drawMoment(d, rehearsal), length: d.between(100*time.Microsecond, longestStall)}
	switch f.party {
	case controller, farHost:
		f.mishap = oneOf(d, kill, terminate, stall, stall, stallWorkers, stallThreads)
	case connection:
		f.mishap = oneOf(d, kill, stall, silence)
	default:
		f.mishap = oneOf(d, kill, stall, stall, stall)
	}
	return f
}

// drawMoment favors those near a frame, and near the start or end of a pause, since a run mostly waits.
func drawMoment(d dice, rehearsal *scene) time.Duration {
	sender, receiver := rehearsal.cables[0], rehearsal.cables[1]
	near := oneOf(d, nil, slices.Concat(sender.sent.times, receiver.received.times), slices.Concat(receiver.sent.edges, sender.received.edges))
	if len(near) == 0 {
		return time.Duration(d.Int64N(int64(rehearsal.ended - rehearsal.began)))
	}
	return max(oneOf(d, near...)-rehearsal.began+oneOf[time.Duration](d, -1, 1)*d.between(time.Microsecond, 50*time.Millisecond), 0)
}

func (f *fault) strike(s *scene) {
	switch f.party {
	case controller:
		f.strikeProcess(s, s.controller)
	case farHost:
		f.strikeProcess(s, s.far)
	case connection:
		f.strikeConnection(s)
	case senderLink:
		f.strikeLink(s, s.cables[0])
	case receiverLink:
		f.strikeLink(s, s.cables[1])
	}
	f.wantPromptXON(s)
}

func (f *fault) strikeProcess(s *scene, p *process) {
	switch f.mishap {
	case kill:
		p.killed = true
		s.there.Close()
		s.back.Close()
		p.terminate()
	case terminate:
		p.terminate()
	case stallWorkers:
		p.Stall(sim.Workers, p.Now(), f.length)
	case stallThreads:
		p.Stall(sim.AllThreads, p.Now(), f.length)
	default:
		p.Freeze(f.length)
	}
}

func (f *fault) strikeConnection(s *scene) {
	for _, pipe := range []*sim.Pipe{s.there, s.back} {
		switch f.mishap {
		case kill:
			pipe.Close()
		case silence:
			pipe.Silent = true
		default:
			pipe.HeldUntil = s.device.Now() + f.length
		}
	}
}

func (f *fault) strikeLink(s *scene, c *cable) {
	c.port.SetCarrier(false)
	// A port forgets its pauses when its link goes down.
	c.sent.paused = 0
	if f.mishap == stall {
		host.Sleep(context.Background(), s.device, f.length)
		c.port.SetCarrier(true)
	}
}

// wantPromptXON checks that a fault which ends the run also ends its pauses, long before they would by themselves.
func (f *fault) wantPromptXON(s *scene) {
	const moment = 250 * time.Millisecond
	limit := moment
	switch {
	case f.party == senderLink || f.party == receiverLink:
		return
	case f.mishap == silence && s.farReceiver, f.mishap == stall && f.party == controller && s.farReceiver && f.length > far.SilenceLimit+moment:
		limit += far.SilenceLimit
	case f.mishap == silence:
		limit += host.StuckAfter
	case f.mishap != kill && f.mishap != terminate:
		return
	}
	host.Sleep(context.Background(), s.device, limit)
	if c := s.cables[1]; c.sent.paused != 0 && !c.owner.killed {
		s.wrongf("%s after the fault, %s is still paused", limit, c.sent.paused)
	}
}
