package testbed

import (
	"sync/atomic"
	"time"

	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job/arp"
)

// speaker passes frames between a port and the stations on it.
type speaker struct {
	stations *arp.Stations
	inbox    <-chan []byte
	out      host.Fan
	// index is the link's, or 0 while the stations must be silent.
	index atomic.Int64
	// carrierChanges belongs to the caller of follow.
	carrierChanges uint32
}

func (s *speaker) follow(link *host.Link, usable bool) {
	var index int64
	if usable {
		index = int64(link.Index)
	}
	if before := s.index.Swap(index); before != index || s.carrierChanges != link.CarrierChanges {
		s.stations.AskAgain()
	}
	s.carrierChanges = link.CarrierChanges
}

// step answers and asks, and returns when it has to ask next.
func (s *speaker) step(now time.Duration) time.Duration {
	for range len(s.inbox) {
		select {
		case wire := <-s.inbox:
			s.send(s.stations.Hear(wire))
		default:
		}
	}
	if s.index.Load() == 0 {
		return host.Never
	}
	questions, next := s.stations.Due(now)
	for _, question := range questions {
		s.send(question)
	}
	return next
}

func (s *speaker) send(wire []byte) {
	if index := int(s.index.Load()); index != 0 && wire != nil {
		_, _ = s.out.Send([][]byte{wire}, []int{index}) // what is lost is asked again
	}
}
