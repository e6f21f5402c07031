package service

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/remote"
	"github.com/pfcd/pfcd/internal/service/config"
	"github.com/pfcd/pfcd/internal/service/work"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

// Start runs a job that is described as in the config, unless its client has gone by then.
func (m *Manager) Start(client context.Context, description *yamlfile.Node) (*Job, error) {
	m.changing.Lock()
	defer m.changing.Unlock()
	if m.ending.Err() != nil {
		return nil, ErrEnding
	}
	wanted, err := m.config.ReadJob(description)
	if err != nil {
		return nil, err
	}
	j, err := m.admitNow(&wanted, false)
	if err != nil {
		return nil, err
	}
	if err := m.launch(client, j); err != nil {
		return nil, err
	}
	return j, nil
}

// admitNow names and checks a client's job. The caller holds the lock for changes.
func (m *Manager) admitNow(wanted *config.Job, patient bool) (*Job, error) {
	if wanted.Name == "" {
		wanted.Name = m.freeName(wanted.Spec.Command())
	}
	if err := m.admitPorts(wanted.Spec.Interfaces()); err != nil {
		return nil, err
	}
	device, err := m.devices(*wanted)
	if err != nil {
		return nil, err
	}
	if err := admit(wanted, m.Running(), device); err != nil {
		return nil, err
	}
	// Whoever asks now expects the port to be there now, unless the job sees to its links itself.
	if err := work.Check(wanted.Spec, m.engine, patient); err != nil {
		return nil, option.Locate(err, wanted.Node)
	}
	return m.newJob(wanted, remote.FromAPI), nil
}

// launch starts a job that has been admitted, unless its client has gone by then.
func (m *Manager) launch(client context.Context, j *Job) error {
	run, err := m.prepare(j)
	if err != nil {
		return err
	}
	defer m.ports.settle()
	if err := cmp.Or(m.ports.open(j.spec.Interfaces()), client.Err()); err != nil {
		run.Discard()
		return err
	}
	m.begin(j, run)
	return nil
}

func (m *Manager) freeName(command string) string {
	for {
		m.lastAuto++
		name := fmt.Sprintf("%s-%d", command, m.lastAuto)
		if _, notFound := m.Find(name); notFound != nil {
			return name
		}
	}
}

// prepare gives the job a view of the engine, by which all of its runs become known.
func (m *Manager) prepare(j *Job) (work.Run, error) {
	view := *m.engine
	view.Log, view.Began = j.log, func(run *engine.Run) { j.follow(run, m.ports) }
	return j.spec.Prepare(m.ending, &view, j.name)
}

// begin starts a prepared job, whose ports are open.
func (m *Manager) begin(j *Job, run work.Run) {
	j.run.Store(&run)
	m.ports.join(j.spec.Parts())
	j.record(snapshot.StateStarted, "")
	run.Begin()
	m.remember(j)
	m.supervisors.Go(func() { m.supervise(j, run) })
}

// supervise sees a job to its end.
func (m *Manager) supervise(j *Job, run work.Run) {
	// The XON of a shutdown waits for no start or reload that is under way.
	if !m.host.Wait(m.ending, run.Done(), host.Never) {
		j.Stop()
		host.Await(m.host, run.Done())
	}
	j.followers.Wait()
	m.ports.leave(j.spec.Parts())
	j.end(run.Err())
	m.forgetOldest()
	outcome := j.outcome.Load()
	for _, warning := range outcome.Warnings() {
		j.log.Warn(warning)
	}
}
