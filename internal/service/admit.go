package service

import (
	"cmp"
	"slices"

	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/service/config"
	"github.com/pfcd/pfcd/internal/service/work"
)

// admit refuses a job that cannot run beside the others.
func admit(wanted *config.Job, others []*Job, device func(name string) string) error {
	if len(others) >= config.MaxJobs {
		return conflictf("%d jobs run already, which is the limit; stop one", len(others))
	}
	for _, other := range others {
		if other.name == wanted.Name {
			return conflictf("a job named %q runs already; stop it, or choose another name", other.name)
		}
		if over := work.Conflict(wanted.Spec, other.spec, device); over != "" {
			return conflictf("this job and the running job %q would fight over %s; stop that first", other.name, over)
		}
	}
	return nil
}

// admitPorts refuses ports that would be too many, before any is opened. Those of an idle
// test bed count too, although no job has them yet.
func (m *Manager) admitPorts(names []string) error {
	if count := m.engine.Ports.CountWith(names); count > config.MaxPorts {
		return conflictf("the service would watch more than %d ports, which is the limit (%d in all); name fewer, or first stop a job or take ports out of the config",
			config.MaxPorts, count)
	}
	return nil
}

// devices tells what the kernel calls each port that is open or wanted. A device may have
// several names, and an open port stays with one that is renamed.
func (m *Manager) devices(wanted ...config.Job) (func(name string) string, error) {
	var names []string
	for _, j := range wanted {
		names = append(names, j.Spec.Interfaces()...)
	}
	links, err := host.Lookup(m.host, slices.Compact(slices.Sorted(slices.Values(names)))...)
	if err != nil {
		return nil, err
	}
	devices := map[string]string{}
	for _, link := range append(links, m.ports.links()...) {
		devices[link.Name] = link.Device
	}
	return func(name string) string { return cmp.Or(devices[name], name) }, nil
}
