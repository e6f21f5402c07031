package otg

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/open-traffic-generator/snappi/gosnappi"
)

func TestACaptureKeepsWhatItsFilterMatches(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		c := backToBack(t, via)
		config := c.newConfig(speeds.SPEED_1_GBPS)
		flow := addData(config, "a", 0)
		flow.Packet().Items()[1].Ipv4().Dst().Increment().SetStart("192.0.2.0").SetStep("0.0.0.1").SetCount(16)
		flow.Duration().FixedPackets().SetPackets(16)
		addCapture(config, gosnappi.CaptureFormat.PCAPNG).Filters().Add().Ipv4().Dst().SetValue("c0000204").SetMask("00000003")
		c.configure(config)
		c.startCapture()
		c.set(transmit.START)
		c.await("the frames", delivered)
		var hosts []byte
		for _, f := range c.capture(gosnappi.CaptureFormat.PCAPNG) {
			hosts = append(hosts, f.bytes[33])
		}
		if !slices.Equal(hosts, []byte{4, 5, 6, 7}) {
			t.Errorf("the capture has the frames to the hosts %v", hosts)
		}
	})
}

// Without streaming, the gRPC client would refuse a message of this size.
func TestALargeCaptureComesWholeAndInOrder(t *testing.T) {
	t.Parallel()
	for _, via := range []transport{overStreams, overHTTPS} {
		const frames, size = 4000, 1500
		c := backToBack(t, via)
		config := c.newConfig(speeds.SPEED_1_GBPS)
		flow := addData(config, "a", 0)
		flow.Packet().Items()[1].Ipv4().Identification().Increment().SetCount(frames)
		flow.Size().SetFixed(size)
		flow.Rate().SetPps(frames)
		flow.Duration().FixedPackets().SetPackets(frames)
		got := c.record(config, gosnappi.CaptureFormat.PCAPNG, frames)
		if len(got) != frames {
			t.Errorf("%s: %d frames", via.name, len(got))
		}
		for n, f := range got {
			if id := int(binary.BigEndian.Uint16(f.bytes[18:])); id != n {
				t.Fatalf("%s: frame %d is number %d", via.name, n, id)
			}
		}
	}
}
