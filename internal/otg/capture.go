package otg

import (
	"context"
	"math"
	"slices"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"

	"github.com/pfcd/pfcd/internal/otg/transport"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
)

// defaultSlice is the model's count of frames in a slice of a capture.
const defaultSlice = 100

func (s *session) controlCaptures(request *otg.StatePortCapture) error {
	ports, err := s.pickPorts(request.GetPortNames())
	if err != nil {
		return err
	}
	switch request.GetState() {
	case otg.StatePortCapture_State_start:
		if len(request.PortNames) == 0 && len(s.plan.Captures) > 0 {
			ports = slices.DeleteFunc(ports, func(p int) bool { return s.captureOf(p) == nil })
		}
		return s.startCaptures(ports)
	case otg.StatePortCapture_State_stop:
		for _, p := range ports {
			if _, err := s.stopCapture(p); err != nil {
				return err
			}
		}
		return nil
	}
	return transport.Refusef("port.capture.state must be start or stop")
}

func (s *session) needCapture(port int) error {
	if s.captureOf(port) == nil {
		return transport.Refusef("port %s has no capture; add it to the port_names of one in the config's captures", value.Quote(s.plan.Ports[port]))
	}
	return nil
}

func (s *session) startCaptures(ports []int) error {
	for _, p := range ports {
		if err := s.needCapture(p); err != nil {
			return err
		}
	}
	for _, p := range ports {
		if err := s.bed.StartCapture(p, s.captureOf(p).CaptureSettings); err != nil {
			return err
		}
		s.ports[p].capture = captureRunning
	}
	return nil
}

// captureState is how far a port's capture has come.
type captureState uint8

const (
	captureUnused captureState = iota
	captureRunning
	captureStopped
)

// stopCapture warns, once, of the frames that the capture lacks.
func (s *session) stopCapture(port int) (summary testbed.CaptureSummary, err error) {
	state := &s.ports[port].capture
	if *state == captureUnused {
		return summary, nil
	}
	if summary, err = s.bed.StopCapture(port); err != nil || *state == captureStopped {
		return summary, err
	}
	*state = captureStopped
	name := value.Quote(s.plan.Ports[port])
	if summary.Overflow > 0 {
		end := "last"
		if s.captureOf(port).Overwrite {
			end = "first"
		}
		s.notes.warnf("the capture of port %s was full, and lacks the %s %s; it holds %d MiB, so set packet_size or filters",
			name, end, value.Count(summary.Overflow, "frame"), testbed.CaptureBytes>>20)
	}
	if summary.Missed > 0 {
		s.notes.warnf("the capture of port %s may lack %s that came faster than this host could take; lower the rate", name, value.Count(summary.Missed, "frame"))
	}
	return summary, nil
}

// GetCapture implements [transport.API]. It stops the capture, as the model asks.
func (g *Generator) GetCapture(_ context.Context, request *otg.CaptureRequest) ([]byte, error) {
	return using(g, "get_capture", func(s *session) ([]byte, error) {
		if request.GetPortName() == "" {
			return nil, transport.Refusef("capture_request needs a port_name")
		}
		ports, err := s.pickPorts([]string{request.GetPortName()})
		if err != nil {
			return nil, err
		}
		from, count, err := sliceOf(request.Packets)
		if err != nil {
			return nil, err
		}
		return s.captureFile(ports[0], from, count)
	})
}

// sliceOf returns which frames are asked for, counted from 0.
func sliceOf(packets *otg.CaptureRequestPackets) (from, count int, _ error) {
	choice, err := choiceOf(packets, "capture_request.packets", "all", "all", "slice")
	if err != nil || choice == "all" {
		return 0, math.MaxInt32, err
	}
	start, most := uint64(1), uint64(defaultSlice)
	if initial := packets.GetSlice().GetInitial(); initial != nil {
		if initial.Start != nil {
			start = *initial.Start
		}
		if initial.Count != nil {
			most = *initial.Count
		}
	}
	if start == 0 {
		return 0, 0, transport.Refusef("capture_request.packets.slice.initial.start is 0, but the first frame is 1")
	}
	return int(min(start-1, math.MaxInt32)), int(min(most, math.MaxInt32)), nil
}

func (s *session) captureFile(port, from, count int) ([]byte, error) {
	if err := s.needCapture(port); err != nil {
		return nil, err
	}
	if s.ports[port].capture == captureUnused {
		return nil, transport.Refusef("the capture of port %s has not been started; start it with port.capture before the traffic", value.Quote(s.plan.Ports[port]))
	}
	summary, err := s.stopCapture(port)
	if err != nil {
		return nil, err
	}
	var frames []testbed.CapturedFrame
	for len(frames) < count && from+len(frames) < summary.Frames {
		piece, err := s.bed.ReadCapture(port, from+len(frames))
		if err != nil {
			return nil, err
		}
		if len(piece) == 0 {
			break
		}
		frames = append(frames, piece[:min(len(piece), count-len(frames))]...)
	}
	capture := s.captureOf(port)
	for i := range frames {
		addFCS(&frames[i], capture.SnapLen)
	}
	if capture.PCAPNG {
		return asPCAPNG(frames, s.plan.Test.Ports[port].Interface, s.speedOf(port)), nil
	}
	return asPCAP(frames), nil
}
