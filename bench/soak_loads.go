package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/pfcd/pfcd/internal/host/lab"
)

// carried sums what the reports say of some flows.
type carried struct{ sent, received float64 }

// churn runs jobs through a reload, a flap and a port that is made anew.
func (s *soak) churn(number int) error {
	type options = map[string]any
	schedules := []options{{"hold": true}, {"duty": "60%", "period": "10ms"}, {"rate": 2000}, {"count": 500}}
	receivers := []options{
		{"sink": options{"interface": "churned", "pfc": 3, "drain": "1M"}},
		{"switch": options{"interface": "churned,spare", "speed": "100M", "pfc": 3, "watchdog": "100ms", "dcbx": true}},
		{"dcbx": options{"interface": "churned", "willing": true}},
	}
	send := schedules[s.random.IntN(len(schedules))]
	send["interface"], send["priority"], send["speed"] = near, 3, "10G"
	var names []string
	for _, job := range []options{
		{"send": send}, receivers[s.random.IntN(len(receivers))],
		{"respond": options{"interface": far + ",churn", "flow": "priority=3,rate=5M"}},
	} {
		for _, settings := range job {
			settings.(options)["duration"], settings.(options)["timing"] = "20s", "sleep"
		}
		started, err := s.client.Start(s.ctx, job)
		if err != nil {
			return fmt.Errorf("%v: %w", job, err)
		}
		names, s.started = append(names, started.Name), s.started+1
	}
	for _, disturb := range []func() error{
		func() error { return s.reload(number) },
		func() error {
			return errors.Join(lab.SetUp(near, false), lab.SetUp(near, true), lab.AwaitRunning(near), lab.AwaitRunning(far))
		},
		func() error { return errors.Join(lab.Delete("churn"), lab.Veth("churn", "churned", 1500)) },
	} {
		time.Sleep(time.Duration(s.random.IntN(400)) * time.Millisecond)
		if err := errors.Join(disturb(), s.readCounters()); err != nil {
			return err
		}
	}
	time.Sleep(300 * time.Millisecond)
	for _, name := range names {
		if _, err := s.client.Stop(s.ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// reload adds a port and a job to the config, or takes them out again.
func (s *soak) reload(number int) error {
	extra := ""
	if number%2 == 0 {
		extra = "- {interface: spared, dcbx: true, pfc: [3]}\njobs:\n- {name: steady, watch: {interface: spared}}\n"
	}
	if err := s.writeConfig(extra); err != nil {
		return err
	}
	_, err := s.client.Reload(s.ctx)
	return err
}

const soakTest = `{"test": {
  "speed": "100M", "pfc": [3], "classify": "dscp", "duration": "600ms",
  "ports": {"a": "` + testFrom + `", "b": "` + testTo + `"},
  "flows": [
    {"from": "a", "to": "b", "priority": 3, "rate": "1000pps", "size": 256},
    {"from": "a", "to": "b", "priority": 0, "rate": "1000pps", "size": 256}
  ],
  "pauses": [{"port": "b", "priority": 3, "hold": true, "start": "100ms", "duration": "300ms"}]
}}`

// runTest runs a storm beside a victim flow. Every third is stopped on its way.
func (s *soak) runTest(number int) error {
	job, err := s.client.Start(s.ctx, json.RawMessage(soakTest))
	if err != nil {
		return err
	}
	if number%3 == 2 {
		time.Sleep(400 * time.Millisecond)
		job, err = s.client.Stop(s.ctx, job.Name)
	} else {
		job, err = s.client.Wait(s.ctx, job.Name, time.Minute)
	}
	if err != nil {
		return err
	}
	if job.Error != "" || job.EndedAt == nil {
		return fmt.Errorf("the test is %s: %s", job.State, job.Error)
	}
	if job.Test != nil {
		for _, flow := range job.Test.Flows {
			s.tests.sent += float64(flow.TxFrames)
			s.tests.received += float64(flow.RxFrames)
		}
	}
	return nil
}

const soakOTGConfig = `{
  "ports": [{"name": "a", "location": "` + otgFrom + `"}, {"name": "b", "location": "` + otgTo + `"}],
  "layer1": [{"name": "l", "port_names": ["a", "b"], "speed": "speed_100_fd_mbps", "flow_control": {"ieee_802_1qbb": {}}}],
  "captures": [{"name": "c", "port_names": ["b"]}],
  "flows": [{
    "name": "data", "tx_rx": {"port": {"tx_name": "a", "rx_names": ["b"]}}, "metrics": {"enable": true},
    "packet": [{"ethernet": {"pfc_queue": {"value": 3}}}, {"ipv4": {}}, {"udp": {}}],
    "size": {"fixed": 256}, "rate": {"pps": "2000"}
  }, {
    "name": "storm", "tx_rx": {"port": {"tx_name": "b"}},
    "packet": [{"pfcpause": {"class_enable_vector": {"value": 8}, "pause_class_3": {"value": 65535}}}],
    "rate": {"pps": "100"}, "duration": {"fixed_seconds": {"seconds": 0.3, "delay": {"microseconds": 100000}}}
  }]
}`

// runOTGClient is one script's life, on a connection of its own: a config, a capture, traffic and its metrics.
func (s *soak) runOTGClient(int) error {
	client := s.newOTGClient()
	defer client.http.CloseIdleConnections()
	metrics := [2]string{"/monitor/metrics", `{"flow": {"flow_names": ["data"]}}`}
	var answer []byte
	for _, call := range [][2]string{
		{"/config", soakOTGConfig},
		{"/control/state", `{"port": {"capture": {"state": "start"}}}`},
		{"/control/state", fmt.Sprintf(otgTransmit, "start")},
		metrics, {"/monitor/metrics", `{"choice": "port"}`}, metrics, metrics, metrics,
		{"/control/state", fmt.Sprintf(otgTransmit, "stop")},
		{"/monitor/capture", `{"port_name": "b"}`},
		metrics,
	} {
		var err error
		time.Sleep(100 * time.Millisecond)
		if answer, err = client.post(call[0], call[1]); err != nil {
			return err
		}
	}
	var last struct {
		Flows [1]struct {
			Sent     float64 `json:"frames_tx,string"`
			Received float64 `json:"frames_rx,string"`
		} `json:"flow_metrics"`
	}
	err := json.Unmarshal(answer, &last)
	s.otgFlows.sent += last.Flows[0].Sent
	s.otgFlows.received += last.Flows[0].Received
	return err
}
