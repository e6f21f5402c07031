package service_test

import (
	"context"
	"net/netip"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job/send"
	"github.com/pfcd/pfcd/internal/service"
	"github.com/pfcd/pfcd/internal/testbed"
)

type controlledBed interface {
	testbed.Testbed
	testbed.Control
	testbed.Lister
}

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// restricted opens eth0 and eth1.
func (s *scene) restricted(user context.Context) controlledBed {
	s.t.Helper()
	s.mustApply("ports: [eth0, eth1]")
	bed := s.Testbed(user, service.TestbedOptions{Restricted: true}).(controlledBed)
	s.must(bed.Open(&storm().Fabric))
	return bed
}

func (s *scene) wantLinkAtPeer(up bool) {
	s.t.Helper()
	if links, _ := host.Lookup(s.peer.host, "eth0"); links[0].Carrier != up {
		s.t.Errorf("the peer has a carrier: %t, want %t", links[0].Carrier, up)
	}
}

func TestATestbedListsTheConfigsPortsBeforeItOpens(t *testing.T) {
	simulate(t, 3, func(s *scene) {
		s.mustApply("ports: [eth2, {interface: eth0, speed: 100M}, eth9]")
		bed := s.Testbed(t.Context(), service.TestbedOptions{Restricted: true}).(controlledBed)
		defer bed.Close()
		links, err := bed.Ports()
		if err != nil || len(links) != 3 || links[0].Name != "eth2" || links[0].Speed != frame.Gbps || links[1].Speed != 100*frame.Mbps || links[2].Index != 0 {
			t.Errorf("got %+v: %v", links, err)
		}
		_, err = bed.Counters()
		wantError(t, err, "not open")
	})
}

func TestALinkComesBackWhoeverEndsItsTestbed(t *testing.T) {
	for who, end := range map[string]func(s *scene, bed controlledBed, leave func()){
		"its call": func(s *scene, bed controlledBed, _ func()) { s.must(bed.SetLinks([]int{0, 1}, true)) },
		"SIGTERM":  func(s *scene, _ controlledBed, _ func()) { s.signal() },
		"its user": func(_ *scene, _ controlledBed, leave func()) { leave() },
		"Close":    func(_ *scene, bed controlledBed, _ func()) { bed.Close() },
	} {
		t.Run(who, func(t *testing.T) {
			simulate(t, 2, func(s *scene) {
				user, leave := context.WithCancel(t.Context())
				defer leave()
				bed := s.restricted(user)
				s.must(bed.SetLinks([]int{0, 0}, false))
				s.wantLinkAtPeer(false)
				if counters, _ := bed.Counters(); counters[0].Up || !counters[1].Up {
					t.Errorf("got %+v", counters)
				}
				end(s, bed, leave)
				s.sleep(10 * ms)
				s.wantLinkAtPeer(true)
			})
		})
	}
}

func TestALinkThatATestbedTakesDownIsOneEvent(t *testing.T) {
	simulate(t, 2, func(s *scene) {
		bed := s.restricted(t.Context())
		s.sleep(100 * ms)
		s.must(bed.SetLinks([]int{0}, false))
		s.sleep(100 * ms)
		s.wantEvents("link", "up", "up", "down")
	})
}

func TestALinkThatIsNotTheClientsStaysAsItIs(t *testing.T) {
	for want, arrange := range map[string]func(*scene){
		"without CAP_NET_ADMIN": func(s *scene) { s.host.linkRefusal = syscall.EPERM },
		"eth1 has a spare route": func(s *scene) {
			s.nics[1].SetDependence(host.Dependence{Level: host.Warn, Reason: "eth1 has a spare route"})
		},
		"needs the link of eth0": func(s *scene) { s.mustStart(hold) },
		`"eth1" is not among`:    func(s *scene) { s.mustApply("ports: [eth0]") },
	} {
		simulate(t, 2, func(s *scene) {
			bed := s.restricted(t.Context())
			arrange(s)
			wantError(t, bed.SetLinks([]int{0, 1}, false), want)
			s.wantLinkAtPeer(true)
			s.must(bed.SetLinks([]int{0, 1}, true))
		})
	}
	simulate(t, 2, func(s *scene) {
		bed := s.restricted(t.Context())
		wantError(t, bed.SetLinks([]int{0, 2}, false), "no port 2")
		s.must(s.host.SetEnabled(&host.Link{Index: 1}, false))
		s.sleep(ms)
		s.must(bed.SetLinks([]int{0}, false))
		wantError(t, bed.SetLinks([]int{0}, true), "ip link set eth0 up")
		bed.Close()
		s.wantLinkAtPeer(false)
	})
}

func TestAPatientTestOutlastsTheLinksThatItsClientTakesDown(t *testing.T) {
	simulate(t, 2, func(s *scene) {
		bed, test := s.restricted(t.Context()), storm()
		test.Patient, test.Pauses, test.Length = true, nil, time.Second
		s.nics[0].SetCarrier(false)
		s.sleep(ms)
		_, err := bed.Prepare(t.Context(), test)
		wantError(t, err, "eth0 has no carrier")
		s.nics[0].SetCarrier(true)

		// The receiving port is down throughout, and the sending one for a fifth of the time.
		s.must(bed.SetLinks([]int{0}, false))
		run, err := bed.Prepare(t.Context(), test)
		s.must(err)
		testbed.Start(s.host, run)
		s.sleep(300 * ms)
		s.must(bed.SetLinks([]int{1}, false))
		s.sleep(200 * ms)
		s.must(bed.SetLinks([]int{1}, true))
		result, err := testbed.Finish(t.Context(), s.host, test, run)
		if sent := result.Flows[0].Sent; err != nil || sent < 780 || sent > 820 || len(result.Ports[0].Doubts) == 0 {
			t.Errorf("sent %d, with the doubts %q: %v", sent, result.Doubts, err)
		}
	})
}

func TestAPatientPauseFlowWaitsForItsPortAndSaysWhy(t *testing.T) {
	simulate(t, 2, func(s *scene) {
		bed, test := s.restricted(t.Context()), storm()
		pause := append([]byte{1, 0x80, 0xc2, 0, 0, 1, 2, 11: 1, 0x88, 8, 1, 1, 0, 8, 24: 0xff, 0xff}, make([]byte, 34)...)
		test.PauseFlows = []testbed.PauseFlow{{Stream: send.Stream{Frames: [][]byte{pause}, PPS: 100}}}
		test.Patient, test.Pauses = true, nil
		s.must(bed.SetLinks([]int{0}, false))
		run, err := bed.Prepare(t.Context(), test)
		s.must(err)
		testbed.Start(s.host, run)
		want := func(paused bool, problem string) {
			t.Helper()
			s.sleep(200 * ms)
			if got := run.Read().Ports[0].Problem; s.atPeer().Running != paused || !strings.HasPrefix(got, problem) || (got == "") != paused {
				t.Errorf("paused: %t, want %t; the problem is %q, want %q", s.atPeer().Running, paused, got, problem)
			}
		}
		want(false, "eth0 is down")
		s.must(bed.SetLinks([]int{0}, true))
		want(true, "")
		s.nics[0].SetDependence(host.Dependence{Level: host.Refuse, Reason: "eth0 is the uplink"})
		want(false, "eth0 is the uplink")
		if row := s.atPeer(); row.XONFrames == 0 {
			t.Errorf("the peer saw %+v", row)
		}
		_, err = run.Stop()
		wantError(t, err, "eth0 is the uplink")
	})
}

func TestTheRouteGuardHoldsForARestrictedTestbedThoughTheConfigForces(t *testing.T) {
	simulate(t, 2, func(s *scene) {
		bed, test := s.restricted(t.Context()), storm()
		s.mustApply("ports: [{interface: eth0, force: true}, {interface: eth1, force: true}]")
		sent := 0
		s.nics[0].Driver = func([]byte) bool { sent++; return false }
		devices := []testbed.Device{{MAC: frame.MAC{2}, Addresses: []testbed.DeviceAddress{{IP: netip.MustParseAddr("10.0.0.2"), Gateway: netip.MustParseAddr("10.0.0.1")}}}}
		s.must(bed.SetDevices(devices))
		s.sleep(50 * ms)
		s.nics[0].SetDependence(host.Dependence{Level: host.Refuse, Reason: "eth0 is the uplink"})
		if s.sleep(5 * time.Second); sent != 1 {
			t.Errorf("the device sent %d frames, and should have fallen silent after the first", sent)
		}
		test.Patient = true
		_, err := bed.Prepare(t.Context(), test)
		second := s.Testbed(t.Context(), service.TestbedOptions{Restricted: true})
		for _, err := range []error{err, bed.SetDevices(devices), bed.SetLinks([]int{0}, false), second.Open(&test.Fabric)} {
			wantError(t, err, "eth0 is the uplink; use a port that")
		}
	})
}

func TestAllTestbedsShareTheLimitOnCaptures(t *testing.T) {
	simulate(t, 2, func(s *scene) {
		var beds []controlledBed
		for i := range testbed.MaxCaptures {
			beds = append(beds, s.restricted(t.Context()))
			s.must(beds[i].StartCapture(0, testbed.CaptureSettings{}))
		}
		s.must(beds[0].StartCapture(0, testbed.CaptureSettings{}))
		wantError(t, beds[0].StartCapture(1, testbed.CaptureSettings{}), "8 ports of this host hold a capture")
		beds[1].Close()
		s.must(beds[0].StartCapture(1, testbed.CaptureSettings{}))
	})
}
