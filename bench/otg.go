package main

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/pfcd/pfcd/internal/remote"
)

const (
	otgAddress  = "127.0.0.1:8443"
	sendHold    = "pfcd send --hold"
	otgHold     = "through OTG, polled 10 times a second"
	otgAddedRow = "lapses that OTG added"
	otgSilent   = "holds that lapsed without a warning"
)

// otgSuite posts JSON itself, so that the benchmark is built without gRPC.
var otgSuite = suite{
	name: "otg",
	round: func(b *bench) error {
		frames, err := tap(far, func() error {
			return b.run("pfcd send -i %s -p %d --hold --speed 100G --duration %s", near, pausedPriority, *holdFor)
		})
		if err != nil {
			return err
		}
		direct := b.addWireHold(sendHold, frames)
		return b.withOTG(func(client otgClient) error {
			var warnings string
			frames, err := tap(far, func() (err error) {
				warnings, err = client.hold(*holdFor)
				return err
			})
			if err != nil {
				return err
			}
			lapses, silent := b.addWireHold(otgHold, frames), 0.0
			if lapses > 0 && !strings.Contains(warnings, "lapse") {
				silent = 1
			}
			b.add(otgAddedRow, lapses-direct)
			b.add(otgSilent, silent)
			return nil
		})
	},
	judge: func(r *results) {
		r.atMost(otgAddedRow, 0)
		r.never(otgSilent)
	},
}

func (b *bench) addWireHold(name string, frames []seen) (lapses float64) {
	percent, lapses := judgeHold(frames, 100)
	b.add(name+": lapses on the wire", lapses)
	b.add(name+pausedOnTheWire, percent)
	return lapses
}

// withOTG runs f while pfcd-otg drives a service.
func (b *bench) withOTG(f func(otgClient) error) error {
	return b.withService([]string{near}, func(_ *process, service remote.Client) error {
		server, err := b.startOTG(service)
		if err != nil {
			return err
		}
		client := b.newOTGClient()
		err = f(client)
		client.http.CloseIdleConnections()
		return errors.Join(err, server.Process.Signal(os.Interrupt), server.wait())
	})
}

// startOTG starts the pfcd-otg that lies beside pfcd, and waits until it answers.
func (b *bench) startOTG(service remote.Client) (*process, error) {
	server, err := b.start("%s-otg --control %s --https %s", b.pfcd, service.Socket, otgAddress)
	if err != nil {
		return nil, fmt.Errorf("%w; make build-otg builds it", err)
	}
	client := b.newOTGClient()
	defer client.http.CloseIdleConnections()
	for range 100 {
		time.Sleep(50 * time.Millisecond)
		if _, err = client.post("/config", "{}"); err == nil {
			return server, nil
		}
	}
	kill(server)
	return nil, fmt.Errorf("%w\n%s", err, &server.stderr)
}

func (b *bench) newOTGClient() otgClient {
	//nolint:gosec // the server has just made its own certificate, in this private namespace
	return otgClient{b, &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}}
}

type otgClient struct {
	*bench
	http *http.Client
}

func (c otgClient) post(path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(c.ctx, http.MethodPost, "https://"+otgAddress+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", path, response.Status, bytes.TrimSpace(answer))
	}
	return answer, err
}

const otgTransmit = `{"traffic": {"flow_transmit": {"state": %q}}}`

// otgStorm has SONiC's rate at 100G: two frames for each full pause.
const otgStorm = `{
  "ports": [{"name": "p", "location": %q}],
  "layer1": [{"name": "l", "port_names": ["p"], "speed": "speed_100_gbps"}],
  "flows": [{
    "name": "storm", "tx_rx": {"port": {"tx_name": "p"}}, "metrics": {"enable": true},
    "packet": [{"pfcpause": {"class_enable_vector": {"value": %d}, "pause_class_%d": {"value": 65535}}}],
    "rate": {"pps": "5960"}, "duration": {"fixed_seconds": {"seconds": %g}}
  }]
}`

// hold polls a storm until it has ended, and returns the answer to the stop, which has the warnings.
func (c otgClient) hold(length time.Duration) (string, error) {
	if _, err := c.post("/config", fmt.Sprintf(otgStorm, near, 1<<pausedPriority, pausedPriority, length.Seconds())); err != nil {
		return "", err
	}
	if _, err := c.post("/control/state", fmt.Sprintf(otgTransmit, "start")); err != nil {
		return "", err
	}
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for limit := time.Now().Add(length + 10*time.Second); time.Now().Before(limit); <-ticker.C {
		var metrics struct {
			Flows [1]struct{ Transmit string } `json:"flow_metrics"`
		}
		answer, err := c.post("/monitor/metrics", `{"choice": "flow"}`)
		if err == nil {
			err = json.Unmarshal(answer, &metrics)
		}
		if err != nil {
			return "", err
		}
		if metrics.Flows[0].Transmit == "stopped" {
			answer, err := c.post("/control/state", fmt.Sprintf(otgTransmit, "stop"))
			return string(answer), err
		}
	}
	return "", errors.New("the storm did not end")
}
