// Package service is the job manager: it admits and runs named jobs, puts a config
// in force, and keeps each port's totals across both. It needs only an engine, so it
// also runs in the simulator. Package httpapi serves it, and daemon makes a process of it.
package service

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/service/config"
	"github.com/pfcd/pfcd/internal/service/journal"
	"github.com/pfcd/pfcd/internal/testbed"
)

// Manager may be used from any goroutine of its host. Whoever only reads waits for no
// start, reload or NIC.
type Manager struct {
	engine    *engine.Engine
	host      host.Host
	log       *zap.Logger
	startedAt time.Time
	ports     *portTable
	journal   *journal.Journal
	// captures is shared by all test beds.
	captures testbed.CaptureBudget
	// ending is done once the service shuts down.
	ending context.Context
	end    context.CancelFunc

	// changing lets one start or reload happen at a time. Those take a while,
	// so they hold mu only to write down the result.
	changing    host.Lock
	supervisors *host.Group
	lastAuto    int

	// mu guards the rest. config is written under both locks.
	mu       sync.Mutex
	config   *config.Config
	loadedAt time.Time
	// jobs holds the running jobs and the latest ended ones, oldest first.
	jobs []*Job
}

// New returns a manager without ports or jobs, for an engine that is persistent. When ctx
// ends, every job stops at once and no other starts. Close must follow.
func New(ctx context.Context, e *engine.Engine) *Manager {
	events := journal.New(e.Host, e.Log)
	m := &Manager{
		engine: e, host: e.Host, log: e.Log, startedAt: e.Host.Wall(), ports: newPortTable(e.Host, e.Ports, events.Add), journal: events,
		changing: host.NewLock(e.Host), supervisors: host.NewGroup(e.Host), config: new(config.Config),
	}
	m.ending, m.end = context.WithCancel(ctx)
	return m
}

// Close stops every job, and returns when all ports are closed. The figures stay readable.
func (m *Manager) Close() {
	m.end()
	// A start that was under way has either failed or shows up now.
	m.changing.Lock()
	defer m.changing.Unlock()
	m.supervisors.Wait()
	m.ports.configure(nil)
	m.journal.Close()
}
