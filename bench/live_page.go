package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/pfcd/pfcd/internal/remote"
	"github.com/pfcd/pfcd/internal/service/config"
)

const (
	browsers     = 10
	pageTurn     = 10 * time.Second
	noBrowser    = "no browser"
	tenBrowsers  = "ten browsers"
	pageCPURow   = "256 ports, %s: %% of a core"
	pageHoldRow  = "256 ports, %s, 100G hold"
	pageAddedRow = "lapses that the browsers added"
)

// pageSuite makes the page's requests itself. Real browsers would take the cores from the
// hold, and a lab's are on other machines.
var pageSuite = suite{
	name: "page",
	round: func(b *bench) error {
		nears, fars, remove, err := cable("page", config.MaxPorts/2)
		defer remove()
		if err != nil {
			return err
		}
		// The link of the hold takes the place of one, and only its near end is watched.
		return b.withService(append(append(nears, fars[1:]...), near), func(service *process, client remote.Client) error {
			if err := b.fillHistories(client, nears[1:]); err != nil {
				return err
			}
			without, err := b.pageTurn(service, client, noBrowser)
			if err != nil {
				return err
			}
			return b.withPages(browsers, func() error {
				with, err := b.pageTurn(service, client, tenBrowsers)
				b.add(pageAddedRow, with-without)
				return err
			})
		})
	},
	judge: func(r *results) {
		r.atMost(fmt.Sprintf(pageCPURow, tenBrowsers), 10)
		r.atMost(pageAddedRow, 0)
		r.never(fmt.Sprintf(pageHoldRow, tenBrowsers) + unreported)
	},
}

// fillHistories gives the ports storms on two priorities, since an idle port costs the page less.
func (b *bench) fillHistories(client remote.Client, ports []string) error {
	for some := range slices.Chunk(ports, 32) {
		job, err := client.Start(b.ctx, map[string]any{"send": map[string]any{"interface": some, "priority": "3,4", "hold": true, "duration": "200ms"}})
		if err == nil {
			_, err = client.Wait(b.ctx, job.Name, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pageTurn measures the service at rest and then with a hold, and returns the lapses on the wire.
func (b *bench) pageTurn(service *process, client remote.Client, name string) (lapses float64, err error) {
	time.Sleep(2 * time.Second)
	used, err := service.cpuDuring(pageTurn)
	if err != nil {
		return 0, err
	}
	b.add(fmt.Sprintf(pageCPURow, name), 100*used.Seconds()/pageTurn.Seconds())
	var job *remote.Job
	frames, err := tap(far, func() (err error) {
		hold := map[string]any{"interface": near, "priority": pausedPriority, "hold": true, "duration": pageTurn.String()}
		if job, err = client.Start(b.ctx, map[string]any{"send": hold}); err == nil {
			job, err = client.Wait(b.ctx, job.Name, 0)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	b.addHold(fmt.Sprintf(pageHoldRow, name), frames, job.Report)
	_, lapses = judgeHold(frames, 100)
	return lapses, nil
}

// withPages keeps some live pages open while f runs, and then closes them in mid-request.
func (b *bench) withPages(count int, f func() error) error {
	ctx, closePages := context.WithCancel(b.ctx)
	failures := make([]error, count)
	var open sync.WaitGroup
	for i := range count {
		open.Go(func() {
			if err := browse(ctx); ctx.Err() == nil {
				failures[i] = err
			}
		})
	}
	err := f()
	closePages()
	open.Wait()
	return errors.Join(err, errors.Join(failures...))
}

var stateName = regexp.MustCompile(`"recording":"(\d+)".*?"tick":(\d+)`)

// browse asks for what an open page does, on a connection of its own, until that fails.
func browse(ctx context.Context) error {
	client := http.Client{Transport: new(http.Transport)}
	defer client.CloseIdleConnections()
	var body bytes.Buffer
	get := func(path string) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+metricsAddress+path, nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s", path, response.Status)
		}
		body.Reset()
		_, err = body.ReadFrom(response.Body)
		return err
	}
	err := errors.Join(get("/"), get("/live/history"), get("/live/state"))
	for err == nil {
		name := stateName.FindSubmatch(body.Bytes())
		if name == nil {
			return errors.New("the page's state has no tick")
		}
		err = get(fmt.Sprintf("/live/state?after=%s-%s", name[1], name[2]))
	}
	return err
}
