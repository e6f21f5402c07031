package otg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"
	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/otg/translate"
	"github.com/pfcd/pfcd/internal/otg/transport"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/version"
)

const (
	// Clients read apiVersions as a constraint on their own version.
	apiVersions = ">=1.0.0,<2.0.0"
	sdkVersion  = "1.62.0"
)

// Bed is one connection to the service.
type Bed interface {
	testbed.Testbed
	testbed.Control
	testbed.Lister
	// Err tells why the connection has ended, and is nil until then.
	Err() error
}

// Generator answers the API's calls, one at a time. All clients share its one config.
type Generator struct {
	clock     host.Clock
	dial      func(context.Context) (Bed, error)
	locations map[string]string
	notes     notes
	config    atomic.Pointer[otg.Config]

	stopSampling func()

	// turn guards the rest. session is nil unless the config has ports.
	turn    host.Lock
	session *session
	closed  bool
}

var _ transport.API = (*Generator)(nil)

// NewGenerator returns one without a config. It dials anew for each config, so the service may
// come and go in between. locations has the interface for each further name of a port.
func NewGenerator(clock host.Clock, dial func(context.Context) (Bed, error), locations map[string]string, log *zap.Logger) *Generator {
	g := &Generator{clock: clock, dial: dial, locations: locations, notes: notes{log: log}, turn: host.NewLock(clock)}
	g.config.Store(new(otg.Config))
	g.stopSampling = host.Background(clock, func(ctx context.Context) {
		for host.Sleep(ctx, clock, sampleInterval); ctx.Err() == nil; host.Sleep(ctx, clock, sampleInterval) {
			g.turn.Lock()
			if g.session != nil {
				g.session.sample()
			}
			g.turn.Unlock()
		}
	})
	return g
}

// Close stops the traffic, and lets go of the ports.
func (g *Generator) Close() {
	g.stopSampling()
	g.turn.Lock()
	defer g.turn.Unlock()
	g.closed = true
	g.dropConfig()
}

func (g *Generator) dropConfig() {
	if g.session != nil {
		g.session.close()
	}
	g.session = nil
	g.config.Store(new(otg.Config))
}

// GetVersion implements [transport.API].
func (*Generator) GetVersion() *otg.Version {
	return &otg.Version{ApiSpecVersion: new(apiVersions), SdkVersion: new(sdkVersion), AppVersion: new("pfcd-otg " + version.String())}
}

// GetConfig implements [transport.API]. The caller must not change it.
func (g *Generator) GetConfig() *otg.Config { return g.config.Load() }

// SetConfig implements [transport.API]. A config that cannot be translated leaves the old one running.
func (g *Generator) SetConfig(ctx context.Context, config *otg.Config) (_ *otg.Warning, err error) {
	g.turn.Lock()
	defer g.turn.Unlock()
	defer g.notes.logFailure("set_config", &err)
	if g.closed {
		return nil, errors.New("pfcd-otg is shutting down")
	}
	next, err := g.newSession(ctx, config)
	if err != nil {
		return nil, err
	}
	g.dropConfig()
	if len(next.plan.Ports) == 0 {
		next.close()
	} else if err := next.open(); err != nil {
		next.close()
		return nil, transport.Refusef("%w", err)
	} else {
		g.session = next
	}
	g.config.Store(config)
	g.notes.log.Info("took a config", zap.Strings("ports", next.plan.Test.Interfaces()), zap.Int("flows", len(config.Flows)))
	// What is still to be said of the old config's traffic would be taken for the new one's.
	old := g.notes.take().Warnings
	for i := range old {
		old[i] = "under the previous config, " + old[i]
	}
	g.notes.warn(next.plan.Warnings...)
	return &otg.Warning{Warnings: append(old, g.notes.take().Warnings...)}, nil
}

// newSession translates a config, and touches no port.
func (g *Generator) newSession(ctx context.Context, config *otg.Config) (*session, error) {
	bed, links, err := g.connect(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{clock: g.clock, bed: bed, notes: &g.notes, config: config}
	s.locate = func(location string) (translate.Link, error) { return g.locate(links, location) }
	if s.plan, err = s.translate(config); err != nil {
		bed.Close()
		return nil, err
	}
	return s, nil
}

func (g *Generator) connect(ctx context.Context) (Bed, []host.Link, error) {
	bed, err := g.dial(ctx)
	if err != nil {
		return nil, nil, err
	}
	links, err := bed.Ports()
	if err != nil {
		bed.Close()
		return nil, nil, err
	}
	return bed, links, nil
}

func (g *Generator) locate(links []host.Link, location string) (translate.Link, error) {
	name, aliased := g.locations[location]
	if !aliased {
		name = location
	}
	for _, link := range links {
		if link.Name == name {
			return translate.Link{Interface: name, Speed: link.Speed, MTU: link.MTU}, nil
		}
	}
	const addPort = `add the interface to "ports" in the service's config, and reload it`
	switch {
	case aliased:
		return translate.Link{}, fmt.Errorf("%s stands for %s, which is not among the service's ports; %s", value.Quote(location), value.Quote(name), addPort)
	case len(links) == 0:
		return translate.Link{}, fmt.Errorf("the service has no ports; %s", addPort)
	}
	known := append(linkNames(links), slices.Sorted(maps.Keys(g.locations))...)
	return translate.Link{}, fmt.Errorf("there is no port at %s; use one of %s, or start pfcd-otg with --location NAME=INTERFACE",
		value.Quote(location), strings.Join(known, ", "))
}

func linkNames(links []host.Link) (names []string) {
	for _, link := range links {
		names = append(names, link.Name)
	}
	return names
}

// logPorts tells at the start what a config would meet.
func (g *Generator) logPorts(ctx context.Context) {
	bed, links, err := g.connect(ctx)
	if err != nil {
		g.notes.log.Warn("configs will fail until the service answers", zap.Error(err))
		return
	}
	bed.Close()
	g.notes.log.Info("reached the service", zap.Strings("ports", linkNames(links)))
	for _, location := range slices.Sorted(maps.Keys(g.locations)) {
		if _, err := g.locate(links, location); err != nil {
			g.notes.log.Warn("a --location leads nowhere", zap.Error(err))
		}
	}
}

// using runs a call that needs a config with ports, and a service that is still there.
func using[Reply any](g *Generator, name string, call func(*session) (Reply, error)) (reply Reply, err error) {
	g.turn.Lock()
	defer g.turn.Unlock()
	defer g.notes.logFailure(name, &err)
	if g.session == nil {
		return reply, transport.Refusef("%s needs a config with ports; call set_config first", name)
	}
	if g.session.bed.Err() == nil {
		reply, err = call(g.session)
	}
	if lost := g.session.lost(); lost != nil {
		err = lost
	}
	return reply, err
}
