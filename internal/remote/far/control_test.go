package far

import (
	"bytes"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/testbed"
)

func TestPortsAreControlledOverTheStreamAndLeftAsTheyWereFound(t *testing.T) {
	inScene(t, func(s *scene) {
		client, err := s.dial(t.Context(), s.Near, "")
		s.must(err)
		defer client.Close()
		if _, err := client.Counters(); err == nil || !strings.Contains(err.Error(), "no ports are open") {
			t.Errorf("counters before the opening: %v", err)
		}
		if _, err := client.Ports(); err == nil {
			t.Error("a test bed without a service lists ports")
		}
		s.must(client.Open(&testbed.Fabric{Ports: []testbed.Port{{Interface: "b"}}}))
		s.Wrap = nil
		near := testbed.NewLocal(s.Engine(s.Near))
		defer near.Close()
		s.must(near.Open(&testbed.Fabric{Ports: []testbed.Port{{Interface: "a"}}}))
		own, gateway := netip.MustParseAddr("2001:db8::2"), netip.MustParseAddr("2001:db8::1")
		s.must(near.SetDevices([]testbed.Device{{MAC: frame.MAC{2, 1}, Addresses: []testbed.DeviceAddress{{IP: gateway}}}}))

		s.must(client.StartCapture(0, testbed.CaptureSettings{SnapLen: 12}))
		s.must(client.SetDevices([]testbed.Device{{MAC: frame.MAC{2, 2}, Addresses: []testbed.DeviceAddress{{IP: own, Gateway: gateway}}}}))
		host.Sleep(t.Context(), s.Near, 50*time.Millisecond)
		if rows, err := client.Neighbors(); len(rows) != 1 || rows[0] != (testbed.Neighbor{IP: gateway, MAC: frame.MAC{2, 1}, Resolved: true}) {
			t.Errorf("the neighbors are %+v: %v", rows, err)
		}
		if c, err := client.Counters(); err != nil || c[0].FramesSent != 1 || c[0].BytesReceived != 90 || !c[0].Capturing {
			t.Errorf("the counters are %+v: %v", c, err)
		}
		summary, err := client.StopCapture(0)
		s.must(err)
		frames, err := client.ReadCapture(0, 0)
		if summary.Frames != 1 || len(frames) != 1 || frames[0].Length != 86 || !bytes.Equal(frames[0].Data, []byte{2, 2, 6: 2, 1, 11: 0}) {
			t.Errorf("captured %+v, %+v: %v", summary, frames, err)
		}

		s.must(client.SetLinks([]int{0}, false))
		hasCarrier := func() bool { links, _ := host.Lookup(s.Near, "a"); return links[0].Carrier }
		if hasCarrier() {
			t.Error("the link is still up")
		}
		s.there.Close()
		if host.Await(s.Near, s.served); !hasCarrier() {
			t.Error("the link stays down after its client has gone")
		}
	})
}
