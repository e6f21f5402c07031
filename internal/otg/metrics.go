package otg

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/otg/transport"
)

// GetMetrics implements [transport.API]. Every number is set, since the Go client panics on one that is not.
func (g *Generator) GetMetrics(_ context.Context, request *otg.MetricsRequest) (*otg.MetricsResponse, error) {
	return using(g, "get_metrics", func(s *session) (*otg.MetricsResponse, error) {
		choice, err := choiceOf(request, "metrics_request", "port", "port", "flow")
		if err != nil {
			return nil, err
		}
		s.refresh()
		if choice == "flow" {
			return s.flowMetrics(request.Flow)
		}
		return s.portMetrics(request.Port)
	})
}

func (s *session) flowMetrics(request *otg.FlowMetricsRequest) (*otg.MetricsResponse, error) {
	if len(request.GetTaggedMetrics().GetFilters()) > 0 {
		return nil, transport.Refusef("flow.tagged_metrics.filters is not supported, since flows have no metric tags; use a flow for each value")
	}
	flows, err := s.pickFlows(request.GetFlowNames())
	if err != nil {
		return nil, err
	}
	reply := &otg.MetricsResponse{Choice: otg.MetricsResponse_Choice_flow_metrics.Enum()}
	for _, i := range flows {
		row := s.flowMetric(i)
		narrow(row, request.GetMetricNames())
		reply.FlowMetrics = append(reply.FlowMetrics, row)
	}
	return reply, nil
}

func (s *session) transmitOf(flow int) otg.FlowMetric_Transmit_Enum {
	switch {
	case !s.isGoing(flow):
		return otg.FlowMetric_Transmit_stopped
	case s.flows[flow].state == responder.Stopped:
		return otg.FlowMetric_Transmit_paused
	}
	return otg.FlowMetric_Transmit_started
}

func (s *session) flowMetric(place int) *otg.FlowMetric {
	f, planned, transmit := &s.flows[place], &s.plan.Flows[place], s.transmitOf(place)
	total, rate := f.total(), f.meter.rates(f.reading(s.clock.Now()))
	if transmit != otg.FlowMetric_Transmit_started {
		rate.sent, rate.sentBytes = 0, 0
		if s.traffic == nil || total.received >= total.sent {
			rate = rates{}
		}
	}
	return &otg.FlowMetric{
		Name: &planned.Name, PortTx: new(s.portNames(planned.Tx)), PortRx: new(s.portNames(planned.Rx)), Transmit: &transmit,
		FramesTx: &total.sent, FramesRx: &total.received, BytesTx: &total.sentBytes, BytesRx: &total.receivedBytes,
		Loss: single(total.lossPercent(cmp.Or(planned.Metrics.RxPerTx, 1))), Latency: total.latency(), Timestamps: total.timestamps(),
		FramesTxRate: single(rate.sent), FramesRxRate: single(rate.received),
		TxRateBytes: single(rate.sentBytes), RxRateBytes: single(rate.receivedBytes),
		TxRateBps: single(rate.sentBytes * 8), RxRateBps: single(rate.receivedBytes * 8),
		TxRateKbps: single(rate.sentBytes * 8 / 1e3), RxRateKbps: single(rate.receivedBytes * 8 / 1e3),
		TxRateMbps: single(rate.sentBytes * 8 / 1e6), RxRateMbps: single(rate.receivedBytes * 8 / 1e6),
		TxL1RateBps: single((rate.sentBytes + rate.sent*frame.Overhead) * 8),
		RxL1RateBps: single((rate.receivedBytes + rate.received*frame.Overhead) * 8),
	}
}

func single(v float64) *float32 { return new(float32(v)) }

func (s *session) portNames(ports []int) string {
	names := make([]string, len(ports))
	for i, p := range ports {
		names[i] = s.plan.Ports[p]
	}
	return strings.Join(names, ",")
}

// lossPercent lets no duplicate stand in for a lost frame. Frames on their way count as lost.
func (f *figures) lossPercent(arrivalsPerFrame float64) float64 {
	expected, arrived := float64(f.sent)*arrivalsPerFrame, float64(f.received)
	if arrivalsPerFrame <= 1 {
		arrived -= float64(min(f.duplicates, f.received))
	}
	if expected <= arrived {
		return 0
	}
	return 100 * (expected - arrived) / expected
}

func (f *figures) latency() *otg.MetricLatency {
	return &otg.MetricLatency{
		MinimumNs: new(float64(f.minLatency)), MaximumNs: new(float64(f.maxLatency)), AverageNs: new(f.latencySum / float64(max(f.timed, 1))),
	}
}

func (f *figures) timestamps() *otg.MetricTimestamp {
	var first, last float64
	if f.received > 0 {
		first, last = float64(f.first.UnixNano()), float64(f.last.UnixNano())
	}
	return &otg.MetricTimestamp{FirstTimestampNs: &first, LastTimestampNs: &last}
}

func (s *session) portMetrics(request *otg.PortMetricsRequest) (*otg.MetricsResponse, error) {
	ports, err := s.pickPorts(request.GetPortNames())
	if err != nil {
		return nil, err
	}
	if err := s.refreshPorts(); err != nil {
		return nil, err
	}
	reply := &otg.MetricsResponse{Choice: otg.MetricsResponse_Choice_port_metrics.Enum()}
	for _, i := range ports {
		row := s.portMetric(i)
		narrow(row, request.GetColumnNames())
		reply.PortMetrics = append(reply.PortMetrics, row)
	}
	return reply, nil
}

func (s *session) portMetric(place int) *otg.PortMetric {
	// The reply is encoded after the turn has passed on, so it points into a copy.
	p, location := s.ports[place], s.config.Ports[place].GetLocation()
	rate := p.meter.rates(p.reading())
	row := &otg.PortMetric{
		Name: &s.plan.Ports[place], Location: &location,
		Link: otg.PortMetric_Link_down.Enum(), Capture: otg.PortMetric_Capture_stopped.Enum(), Transmit: otg.PortMetric_Transmit_stopped.Enum(),
		FramesTx: &p.FramesSent, FramesRx: &p.FramesReceived, BytesTx: &p.BytesSent, BytesRx: &p.BytesReceived,
		FramesTxRate: single(rate.sent), FramesRxRate: single(rate.received),
		BytesTxRate: single(rate.sentBytes), BytesRxRate: single(rate.receivedBytes),
		// The model's speed is in kilobytes a second.
		Speed: new(uint64(s.speedOf(place)) / 8000), LastChange: new(uint64(0)),
	}
	if p.Up {
		*row.Link = otg.PortMetric_Link_up
	}
	if p.Capturing {
		*row.Capture = otg.PortMetric_Capture_started
	}
	if !p.changedAt.IsZero() {
		*row.LastChange = uint64(p.changedAt.UnixNano())
	}
	for i := range s.flows {
		if s.transmitOf(i) == otg.FlowMetric_Transmit_started && slices.Contains(s.plan.Flows[i].Tx, place) {
			*row.Transmit = otg.PortMetric_Transmit_started
		}
	}
	return row
}
