package testbed

import (
	"context"
	"time"

	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job/respond"
)

const (
	// ProbeID is the id of the first flow's probes, so that no late one counts as a test frame.
	ProbeID = 0x8000
	// Several frames, since a router may drop the first while it asks for the next hop.
	probeFrames   = 3
	probeInterval = 20 * time.Millisecond
	// probeShare bounds the probes of a port's flows together, as a part of the line.
	probeShare = 0.01
	// probeLimit ends probes that a pause holds back.
	probeLimit = 2 * time.Second
)

// Probe sends a few frames along the path of each flow, and tells which arrived. A path
// also counts as reached if the tester itself may have lost its probes.
func Probe(ctx context.Context, clock host.Clock, bed Testbed, test *Test) (reached []bool, _ error) {
	if len(test.Flows) == 0 {
		return nil, nil
	}
	links, err := bed.Links()
	if err != nil {
		return nil, err
	}
	probes := probesOf(test, links)
	run, err := bed.Prepare(ctx, probes)
	if err != nil {
		return nil, err
	}
	result, err := Play(ctx, clock, probes, run)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	// Frames that do not leave are an error of the test itself, which then says why.
	for i := range result.Flows {
		f := &result.Flows[i]
		reached = append(reached, f.Frames > 0 || f.HostDropped() > 0 || len(f.Doubts) > 0)
	}
	if len(reached) != len(test.Flows) {
		return nil, err
	}
	return reached, nil
}

func probesOf(test *Test, links []Link) *Test {
	probes := &Test{Fabric: test.Fabric, Flows: test.numbered().Flows, FirstID: ProbeID}
	bits := make([]float64, len(test.Ports))
	for i := range probes.Flows {
		bits[probes.Flows[i].From] += 8 * float64(probes.Flows[i].Size)
	}
	for i := range probes.Flows {
		f := &probes.Flows[i]
		interval, speed := probeInterval, test.SpeedOf(f.From)
		if speed == 0 {
			speed = links[f.From].Speed
		}
		if speed > 0 {
			interval = max(interval, min(time.Duration(bits[f.From]/probeShare/float64(speed)*float64(time.Second)), probeLimit/(probeFrames+1)))
		}
		f.SetRate(respond.Rate{PPS: 1 / interval.Seconds()})
		// They are spread out, or the first frames of all flows would be one burst.
		f.Count, f.Burst, f.Note = probeFrames, 0, ""
		f.Start, f.Duration = interval*time.Duration(i)/time.Duration(len(probes.Flows)), probeLimit
	}
	return probes
}
