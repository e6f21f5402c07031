package service

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/remote"
	"github.com/pfcd/pfcd/internal/service/config"
	"github.com/pfcd/pfcd/internal/service/journal"
	"github.com/pfcd/pfcd/internal/service/work"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

// pending is a job of the new config that is ready to begin. Without a run, its
// start-at time has passed.
type pending struct {
	*Job
	run work.Run
}

// Apply puts a config in force as a whole, or not at all: it first does everything that
// can fail. The last such step is the caller's own, for what the config says of the process.
func (m *Manager) Apply(next *config.Config, lastStep func() error) (err error) {
	m.changing.Lock()
	defer m.changing.Unlock()
	if m.ending.Err() != nil {
		return ErrEnding
	}
	var outdated, kept []*Job
	for _, j := range m.Running() {
		if j.origin == remote.FromConfig && !hasJob(next, j.name, j.spec) {
			outdated = append(outdated, j)
		} else {
			kept = append(kept, j)
		}
	}
	names := m.wantedPorts(next)
	if err := m.admitPorts(names); err != nil {
		return err
	}
	if err := m.checkPorts(next); err != nil {
		return err
	}
	added, err := m.prepareJobs(next, kept)
	defer func() {
		if err != nil {
			m.discard(added)
		}
	}()
	if err != nil {
		return err
	}
	if err := m.ports.open(names); err != nil {
		return err
	}
	defer m.ports.settle()
	if err := lastStep(); err != nil {
		return err
	}
	stopAll(outdated)
	m.commit(next, added)
	return nil
}

func hasJob(c *config.Config, name string, spec work.Spec) bool {
	return slices.ContainsFunc(c.Jobs, func(j config.Job) bool { return j.Name == name && j.Spec.Equal(spec) })
}

// wantedPorts names the ports of a config, and those of its new and changed jobs.
func (m *Manager) wantedPorts(next *config.Config) (names []string) {
	for _, p := range next.Ports {
		names = append(names, p.Name)
	}
	for _, j := range next.Jobs {
		if !hasJob(m.config, j.Name, j.Spec) {
			names = append(names, j.Spec.Interfaces()...)
		}
	}
	return names
}

// checkPorts checks the new and changed ports against the host.
func (m *Manager) checkPorts(next *config.Config) error {
	for _, p := range next.Ports {
		if m.ending.Err() != nil {
			return ErrEnding
		}
		if old := m.config.Port(p.Name); old == nil || !old.Spec.Equal(p.Spec) {
			if err := m.engine.Check(p.Spec, true); err != nil {
				return placed(next, p.Node, err)
			}
			if err := p.Spec.Common().Keeping.Check(); err != nil {
				return placed(next, p.Node, fmt.Errorf("captures: %w", err))
			}
		}
	}
	return nil
}

// prepareJobs opens the new and changed jobs, and returns those even with an error. A job
// that is as it was is not started again, even if it has ended.
func (m *Manager) prepareJobs(next *config.Config, kept []*Job) (added []pending, err error) {
	device, err := m.devices(next.Jobs...)
	if err != nil {
		return nil, err
	}
	for i := range next.Jobs {
		if m.ending.Err() != nil {
			return added, ErrEnding
		}
		wanted := &next.Jobs[i]
		if hasJob(m.config, wanted.Name, wanted.Spec) {
			continue
		}
		p := pending{Job: m.newJob(wanted, remote.FromConfig)}
		if at := p.spec.Parts()[0].Common().StartAt; at.IsZero() || m.host.Wall().Before(at) {
			if err = admit(wanted, kept, device); err == nil {
				p.run, err = m.prepare(p.Job)
			}
			if err != nil {
				return added, placed(next, wanted.Node, err)
			}
			kept = append(kept, p.Job)
		}
		added = append(added, p)
	}
	return added, nil
}

func (m *Manager) discard(added []pending) {
	host.Each(m.host, added, func(_ int, p pending) {
		if p.run != nil {
			p.run.Discard()
		}
	})
}

func (m *Manager) commit(next *config.Config, added []pending) {
	m.ports.configure(next.Ports)
	m.mu.Lock()
	m.config, m.loadedAt = next, m.host.Wall()
	m.mu.Unlock()
	for _, p := range added {
		j := p.Job
		if p.run != nil {
			m.begin(j, p.run)
			continue
		}
		// A restart after the appointed time must neither fail nor send.
		j.end(errors.New(journal.NotRun))
		m.remember(j)
		m.forgetOldest()
	}
}

// placed says where in the file an error arose. Only a fault of the file itself
// becomes a yamlfile.Error, which exits as bad input.
func placed(c *config.Config, node *yamlfile.Node, err error) error {
	if _, inFile := errors.AsType[*option.Error](err); inFile {
		return yamlfile.InFile(c.Path, option.Locate(err, node))
	}
	return fmt.Errorf("%s:%d: %w", c.Path, node.Line, err)
}
