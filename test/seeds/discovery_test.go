package seeds

import (
	"context"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/bridge"
	"github.com/pfcd/pfcd/internal/suite/device"
	"github.com/pfcd/pfcd/internal/suite/discover"
	"github.com/pfcd/pfcd/internal/suite/measure"
	"github.com/pfcd/pfcd/internal/suite/reference"
	"github.com/pfcd/pfcd/internal/testbed"
)

// The switch's settings, which are small so that few frames fill it.
const (
	xoff, xon, headroom, cell = 12000, 7000, 20000, 208
	detect, restore           = 100 * time.Millisecond, 100 * time.Millisecond
)

func smallSwitch(speed frame.Speed) *reference.Model {
	d := reference.Device(speed, true)
	d.Ports, d.Dialects, d.Lossless, d.Headroom, d.HostRate, d.MTU = d.Ports[:2], nil, frame.SetOf(held), headroom, speed, 1500
	d.Watchdog = bridge.Watchdog{Detect: detect, Restore: restore}
	for p := range d.Queues {
		d.Queues[p] = device.Queue{XOFF: xoff, XON: xon, Cell: cell}
	}
	return reference.NewModel(d)
}

// discovery is the whole of pfcd discover, or some of its measurements, which cost far less.
type discovery string

const (
	whole       discovery = "everything"
	ofLossless  discovery = "the PFC generation"
	ofHeadroom  discovery = "the cell, XOFF and the headroom"
	ofThreshold discovery = "the cell, XOFF and XON"
	ofWatchdog  discovery = "the watchdog"
)

func drawDiscovery(d dice) discovery {
	if d.IntN(32) == 0 {
		return whole
	}
	return oneOf(d, ofLossless, ofLossless, ofLossless, ofWatchdog, ofWatchdog, ofWatchdog, ofHeadroom, ofThreshold)
}

func (d discovery) String() string { return "a discovery of " + string(d) }

func (discovery) stage() (layout, *reference.Model) { return layout{}, smallSwitch(100 * frame.Mbps) }

func (d discovery) do(s *scene, bed testbed.Testbed) func() {
	_, m := d.stage()
	known := &device.Device{Ports: m.Device.Ports, Speed: m.Speed, HostRate: m.Speed, MTU: m.Device.MTU}
	var (
		found *discover.Found
		err   error
	)
	if d == whole {
		found, err = discover.Run(s.controller.ctx, s.controller.Host, bed, discover.Options{Device: known})
	} else {
		found, err = d.measure(s.controller, bed, known)
	}
	return func() {
		if found != nil {
			checkFound(s, found)
		}
		if err != nil {
			s.undecided++
		}
		if !s.struck && (err != nil || s.decided == 0) {
			s.wrongf("without a fault: %d figures, %v", s.decided, err)
		}
	}
}

func (d discovery) measure(p *process, bed testbed.Testbed, known *device.Device) (*discover.Found, error) {
	defer bed.Close()
	if err := bed.Open(known.Fabric(false)); err != nil {
		return nil, err
	}
	links, err := bed.Links()
	if err == nil {
		err = known.Fit(links)
	}
	if err != nil {
		return nil, err
	}
	g, found := measure.NewGauge(p.Host, bed, known, false), new(discover.Found)
	if d == ofWatchdog {
		found.Watchdog, found.LongestHold, err = g.Watchdog(p.ctx, frame.SetOf(held))
		found.NoWatchdog = found.Watchdog == nil && err == nil
		return found, err
	}
	g.HoldLimit = detect / 2
	q, err := g.Survey(p.ctx, held)
	if err != nil {
		return nil, err
	}
	if found.Obeyed, found.Settled = frame.SetOf(held), q.Pauses || q.Drops; q.Pauses {
		found.Lossless = found.Obeyed
	}
	if d == ofLossless {
		return found, nil
	}
	figure := func(find func(context.Context) (measure.Range[int], error)) *measure.Range[int] {
		var value measure.Range[int]
		if err == nil {
			value, err = find(p.ctx)
		}
		if err != nil {
			return nil
		}
		return &value
	}
	buffer := measure.Buffer{Cell: figure(q.Cell), XOFF: figure(q.XOFF)}
	if d == ofHeadroom {
		buffer.Headroom = figure(q.Headroom)
	} else {
		buffer.XON = figure(q.XON)
	}
	found.Queues = []discover.Queue{{Priority: held, Buffer: buffer}}
	return found, err
}

func wantWithin[T ~int | ~int64](s *scene, name string, got *measure.Range[T], truth T) {
	if got == nil {
		return
	}
	if s.decided++; !got.Has(truth) {
		s.wrongf("%s is %v, and was found as %v to %v", name, truth, got.Low, got.High)
	}
}

// checkFound lets any figure be missing, and none be wrong.
func checkFound(s *scene, f *discover.Found) {
	lossless := frame.SetOf(held)
	s.undecided += len(f.Unknown)
	if f.Settled {
		s.decided++
	}
	if (f.Lossless|f.Obeyed)&^lossless != 0 || f.Settled && f.Lossless != lossless {
		s.wrongf("%s were found to obey PFC, and %s to be lossless", f.Obeyed, f.Lossless)
	}
	if f.Maps != nil && f.Maps.Trust() != measure.TrustsPCP {
		s.wrongf("the switch was not found to trust PCP: %+v", *f.Maps)
	}
	for _, q := range f.Queues {
		wantWithin(s, "the cell", q.Cell, cell)
		wantWithin(s, "XOFF", q.XOFF, xoff)
		wantWithin(s, "XON", q.XON, xon)
		wantWithin(s, "the headroom", q.Headroom, headroom)
		wantWithin(s, "the leak", q.Leak, 0)
		if q.ECN != nil {
			s.wrongf("an ECN curve was invented: %+v", q.ECN.Curve)
		}
	}
	if f.NoWatchdog {
		s.wrongf("no watchdog was found within %s", f.LongestHold)
	}
	if w := f.Watchdog; w != nil {
		wantWithin(s, "the detection time", &w.Detect, detect)
		wantWithin(s, "the restoration time", w.Restore, restore)
		if w.Action != bridge.Drop || w.Priorities&^lossless != 0 {
			s.wrongf("the watchdog was found as %+v", *w)
		}
	}
}
