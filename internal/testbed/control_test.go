package testbed_test

import (
	"bytes"
	"encoding/hex"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/host/sim"
	"github.com/pfcd/pfcd/internal/job/jobtest"
	"github.com/pfcd/pfcd/internal/testbed"
)

// cable is a test bed with both ends of one cable.
type cable struct {
	*jobtest.Bench
	*testbed.Local
	ends [2]*sim.NIC
}

func onCable(t *testing.T, f func(*cable)) {
	t.Helper()
	jobtest.Run(t, 1, frame.Gbps, func(b *jobtest.Bench) {
		c := &cable{Bench: b, Local: testbed.NewLocal(b.Engine(b.Near))}
		c.ends[0], c.ends[1] = sim.Connect(b.Near, "x", b.Near, "y", sim.Cable{Speed: frame.Gbps})
		defer c.Close()
		c.must(c.Open(&testbed.Fabric{Ports: []testbed.Port{{Interface: "x"}, {Interface: "y"}}}))
		f(c)
	})
}

func (c *cable) must(err error) {
	c.T.Helper()
	if err != nil {
		c.T.Fatal(err)
	}
}

func (c *cable) pass(length time.Duration) { host.Sleep(c.T.Context(), c.Near, length) }

// inject sends frames from x to y, as another program would.
func (c *cable) inject(frames ...[]byte) {
	links, _ := host.Lookup(c.Near, "x")
	out, _ := c.Near.OpenFan(host.TxConfig{})
	for _, wire := range frames {
		_, err := out.Send([][]byte{wire}, []int{links[0].Index})
		c.must(err)
		c.pass(100 * time.Microsecond)
	}
	c.must(out.Close())
}

func (c *cable) captured(port int) (all [][]byte) {
	c.T.Helper()
	summary, err := c.StopCapture(port)
	c.must(err)
	for len(all) < summary.Frames {
		frames, err := c.ReadCapture(port, len(all))
		c.must(err)
		for _, f := range frames {
			all = append(all, f.Data)
		}
	}
	return all
}

// wire pads a frame that is written in hexadecimal.
func wire(length int, text string) []byte {
	head, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return append(head, bytes.Repeat([]byte{0}, length-len(head))...)
}

var (
	pauseFrame = wire(60, "0180c2000001 020000000001 8808 0101 0008")
	plainIPv4  = wire(1000, "020000000002 020000000001 0800 4500")
	taggedIPv4 = wire(300, "020000000003 020000000001 88a8 6007 8100 0009 0800 4568")
	taggedIPv6 = wire(9000, "020000000002 020000000001 8100 0007 86dd 6000")
	mixture    = [][]byte{pauseFrame, plainIPv4, taggedIPv4, taggedIPv6}
)

func TestCountersHaveEveryFrameSinceTheyWereCleared(t *testing.T) {
	onCable(t, func(c *cable) {
		c.inject(plainIPv4)
		c.must(c.ClearCounters())
		c.inject(mixture...)
		got, _ := c.Counters()
		want := []testbed.PortCounters{
			{Up: true, FramesSent: 4, BytesSent: 10376, At: got[0].At}, {Up: true, FramesReceived: 4, BytesReceived: 10376, At: got[1].At},
		}
		if !slices.Equal(got, want) || c.Near.Wall().Sub(got[0].At).Abs() > 20*ms {
			t.Errorf("got %+v", got)
		}
	})
}

func TestCountersHaveAHoldsFramesAsTheyLeft(t *testing.T) {
	inLab(t, func(l *lab) {
		var frames uint64
		l.egress[1].Wire = func([]byte, time.Duration) { frames++ }
		l.hold(1, 0, time.Second)
		l.play()
		if got, _ := l.bed.Counters(); got[1].FramesSent != frames || frames < 5 {
			t.Errorf("counted %d of %d", got[1].FramesSent, frames)
		}
	})
}

func TestACaptureKeepsTheReceivedFramesThatMatch(t *testing.T) {
	type filters = []testbed.CaptureFilter
	vlan7 := testbed.CaptureFilter{Layer: testbed.LayerVLAN, Value: []byte{0, 7}, Mask: []byte{0x0f, 0xff}}
	onCable(t, func(c *cable) {
		for i, one := range []struct {
			testbed.CaptureSettings
			want [][]byte
		}{
			{testbed.CaptureSettings{}, mixture},
			{testbed.CaptureSettings{SnapLen: 200}, [][]byte{pauseFrame, plainIPv4[:200], taggedIPv4[:200], taggedIPv6[:200]}},
			{testbed.CaptureSettings{Filters: filters{vlan7}}, mixture[2:]},
			{testbed.CaptureSettings{Filters: filters{vlan7, {Offset: 5, Value: []byte{2}}}}, mixture[3:]},
			{testbed.CaptureSettings{Filters: filters{{Layer: testbed.LayerIPv4, Offset: 1, Value: []byte{0x68}}}}, mixture[2:3]},
			{testbed.CaptureSettings{Filters: filters{{Layer: testbed.LayerIPv4, Offset: 1, Value: []byte{0x68}, Negate: true}}}, mixture[1:2]},
			{testbed.CaptureSettings{Filters: filters{{Layer: testbed.LayerIPv6, Value: []byte{0x60}}}}, mixture[3:]},
			{testbed.CaptureSettings{SnapLen: 20, Filters: filters{{Offset: 999, Value: []byte{0}}}}, [][]byte{plainIPv4[:20], taggedIPv6[:20]}},
		} {
			c.inject(plainIPv4)
			c.must(c.StartCapture(1, one.CaptureSettings))
			c.must(c.StartCapture(0, one.CaptureSettings))
			c.inject(mixture...)
			if _, err := c.ReadCapture(1, 0); err == nil {
				t.Error("a running capture was read")
			}
			got := c.captured(1)
			c.inject(plainIPv4)
			if !slices.EqualFunc(got, one.want, bytes.Equal) || len(c.captured(1)) != len(got) || len(c.captured(0)) != 0 {
				t.Errorf("case %d kept %d frames: %.24x", i, len(got), got)
			}
		}
	})
}

func device(port int, mac byte, vlans []uint16, addresses ...string) testbed.Device {
	d := testbed.Device{Name: string('a' + rune(mac)), Port: port, MAC: frame.MAC{2, 5: mac}}
	for _, id := range vlans {
		d.VLANs = append(d.VLANs, testbed.DeviceVLAN{ID: id})
	}
	for _, text := range addresses {
		own, gateway, _ := strings.Cut(text, " via ")
		a := testbed.DeviceAddress{IP: netip.MustParseAddr(own)}
		a.Gateway, _ = netip.ParseAddr(gateway)
		d.Addresses = append(d.Addresses, a)
	}
	return d
}

// gateways returns the last byte of each neighbor's MAC address, which is 0 if that is unknown.
func (c *cable) gateways() (last []byte) {
	rows, _ := c.Neighbors()
	for _, row := range rows {
		if last = append(last, row.MAC[5]); row.Resolved != (row.MAC != frame.MAC{}) {
			c.T.Errorf("got %+v", row)
		}
	}
	return last
}

func TestDevicesFindTheGatewayInTheirOwnVLANs(t *testing.T) {
	onCable(t, func(c *cable) {
		var devices []testbed.Device
		for i, vlans := range [][]uint16{nil, {7}, {7, 9}, {9, 7}} {
			devices = append(devices,
				device(0, byte(1+i), vlans, "10.0.0.2 via 10.0.0.1", "2001:db8::2 via 2001:db8::1"), device(1, byte(11+i), vlans, "10.0.0.1", "2001:db8::1"))
		}
		given := device(0, 6, nil, "10.0.0.3 via 10.0.0.1")
		given.Addresses[0].GatewayMAC = frame.MAC{2, 5: 99}
		c.must(c.SetDevices(append(devices, device(0, 5, []uint16{8}, "10.0.0.2 via 10.0.0.1"), given)))
		c.pass(50 * ms)
		if got, want := c.gateways(), []byte{11, 11, 12, 12, 13, 13, 14, 14, 0, 99}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestADeviceAsksUntilItIsAnsweredAndAgainAfterALostLink(t *testing.T) {
	onCable(t, func(c *cable) {
		var sent [][]byte
		c.ends[0].Wire = func(data []byte, _ time.Duration) { sent = append(sent, slices.Clone(data)) }
		d := device(1, 2, nil, "10.0.0.2 via 10.0.0.1")
		d.VLANs = []testbed.DeviceVLAN{{TPID: frame.TypeQinQ, ID: 7, Priority: 3}}
		c.must(c.SetDevices([]testbed.Device{d}))
		c.pass(3 * time.Second)
		question := wire(64, "ffffffffffff 020000000002 88a8 6007 0806 0001 0800 0604 0001 020000000002 0a000002 ffffffffffff 0a000001")
		if len(sent) != 6 || !bytes.Equal(sent[5], question) {
			t.Fatalf("sent %x", sent)
		}
		hear := func(text string, frames int, gateway byte) {
			t.Helper()
			sent = nil
			c.inject(wire(64, text))
			if c.pass(3 * time.Second); len(sent) != frames || c.gateways()[0] != gateway {
				t.Errorf("sent %x, and the gateway is at %v", sent, c.gateways())
			}
		}
		hear("020000000002 020000000021 88a8 0007 0806 0001 0800 0604 0002 020000000021 0a000001 020000000002 0a000002", 0, 0x21)
		// A gateway that has moved tells everybody.
		hear("ffffffffffff 020000000022 88a8 0007 0806 0001 0800 0604 0001 020000000022 0a000001 000000000000 0a000001", 0, 0x22)
		hear("ffffffffffff 020000000023 88a8 0007 0806 0001 0800 0604 0001 020000000023 0a000009 000000000000 0a000002", 1, 0x22)
		if want := wire(64, "020000000023 020000000002 88a8 6007 0806 0001 0800 0604 0002 020000000002 0a000002 020000000023 0a000009"); !bytes.Equal(sent[0], want) {
			t.Errorf("answered %x", sent[0])
		}
		c.must(c.SetLinks([]int{0}, false))
		c.must(c.SetLinks([]int{0}, true))
		if c.pass(50 * ms); len(sent) != 2 || !bytes.Equal(sent[1], question) {
			t.Errorf("after the link came back it had sent %x", sent)
		}
		c.must(c.SetDevices(nil))
		sent = nil
		if c.pass(3 * time.Second); len(sent) != 0 {
			t.Errorf("a device that is gone sent %x", sent)
		}
	})
}

func TestAllTheAddressesThatAreAllowedResolveWithinThreeSeconds(t *testing.T) {
	onCable(t, func(c *cable) {
		many := device(0, 1, nil)
		for ip := netip.MustParseAddr("10.0.0.2"); len(many.Addresses) < testbed.MaxDeviceAddresses-1; ip = ip.Next() {
			many.Addresses = append(many.Addresses, testbed.DeviceAddress{IP: ip, Gateway: netip.MustParseAddr("10.0.0.1")})
		}
		c.must(c.SetDevices([]testbed.Device{many, device(1, 2, nil, "10.0.0.1")}))
		c.pass(3 * time.Second)
		if resolved := bytes.Count(c.gateways(), []byte{2}); resolved != len(many.Addresses) {
			t.Errorf("%d are resolved", resolved)
		}
		if err := c.SetDevices([]testbed.Device{many, device(1, 2, nil, "10.0.0.1", "10.1.0.1")}); err == nil || len(c.gateways()) != len(many.Addresses) {
			t.Errorf("one more left %d neighbors: %v", len(c.gateways()), err)
		}
	})
}

func TestBadDevicesAndCapturesAreRefused(t *testing.T) {
	onCable(t, func(c *cable) {
		set := func(devices ...testbed.Device) error { return c.SetDevices(devices) }
		filter := func(f testbed.CaptureFilter) error {
			return c.StartCapture(0, testbed.CaptureSettings{Filters: []testbed.CaptureFilter{f}})
		}
		for want, err := range map[string]error{
			"no port 2":                      set(device(2, 1, nil)),
			"station's MAC address":          set(testbed.Device{}),
			"3 VLAN tags":                    set(device(0, 1, []uint16{1, 2, 3})),
			"an id up to 4095":               set(device(0, 1, []uint16{4096})),
			"TPID 0x0800":                    set(testbed.Device{MAC: frame.MAC{2}, VLANs: []testbed.DeviceVLAN{{TPID: 0x800}}}),
			"ff02::1 cannot be":              set(device(0, 1, nil, "ff02::1")),
			"same family":                    set(device(0, 1, nil, "10.0.0.1 via fe80::1")),
			`"b" and "c" both have 10.0.0.1`: set(device(0, 1, nil, "10.0.0.1"), device(0, 2, []uint16{0}, "10.0.0.1")),
			"no port -1":                     c.StartCapture(-1, testbed.CaptureSettings{}),
			"snap length":                    c.StartCapture(0, testbed.CaptureSettings{SnapLen: -1}),
			"outside any frame":              filter(testbed.CaptureFilter{Offset: -1, Value: []byte{1}}),
			"needs a value":                  filter(testbed.CaptureFilter{}),
			"needs a mask":                   filter(testbed.CaptureFilter{Value: []byte{1, 2}, Mask: []byte{1}}),
		} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	})
}
