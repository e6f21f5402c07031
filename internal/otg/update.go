package otg

import (
	"context"
	"slices"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"
	"google.golang.org/protobuf/proto"

	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/otg/translate"
	"github.com/pfcd/pfcd/internal/otg/transport"
	"github.com/pfcd/pfcd/internal/text/value"
)

// UpdateConfig implements [transport.API]. While traffic runs, only the rates of data flows can change.
func (g *Generator) UpdateConfig(_ context.Context, update *otg.ConfigUpdate) (*otg.Warning, error) {
	return using(g, "update_config", func(s *session) (*otg.Warning, error) {
		if _, err := choiceOf(update, "config_update", "", "flows"); err != nil {
			return nil, err
		}
		if err := s.update(update.Flows); err != nil {
			return nil, err
		}
		g.config.Store(s.config)
		return s.notes.take(), nil
	})
}

func (s *session) update(update *otg.FlowsUpdate) error {
	if len(update.GetFlows()) == 0 || len(update.GetPropertyNames()) == 0 {
		return transport.Refusef("config_update.flows needs flows, and property_names: rate, size or both")
	}
	var names []string
	for _, f := range update.Flows {
		names = append(names, f.GetName())
	}
	flows, err := s.pickFlows(names)
	if err != nil {
		return err
	}
	config, err := updated(s.config, update)
	if err != nil {
		return err
	}
	plan, err := s.translate(config)
	if err != nil {
		return err
	}
	if s.refresh(); !s.othersAreGoing(nil) {
		s.endTraffic()
	} else if slices.Contains(update.PropertyNames, otg.FlowsUpdate_PropertyNames_size) {
		return transport.Refusef("a flow's size cannot change while traffic runs; stop all flows first")
	} else if err := s.changeRates(plan, flows); err != nil {
		return err
	}
	s.notes.warn(slices.DeleteFunc(slices.Clone(plan.Warnings), func(w string) bool { return slices.Contains(s.plan.Warnings, w) })...)
	s.config, s.plan = config, plan
	return nil
}

// updated returns a copy of a config, which has every flow that the update names.
func updated(config *otg.Config, update *otg.FlowsUpdate) (*otg.Config, error) {
	config = proto.CloneOf(config)
	for _, changed := range update.Flows {
		f := config.Flows[slices.IndexFunc(config.Flows, func(f *otg.Flow) bool { return f.GetName() == changed.GetName() })]
		for _, property := range update.PropertyNames {
			switch property {
			case otg.FlowsUpdate_PropertyNames_rate:
				f.Rate = changed.Rate
			case otg.FlowsUpdate_PropertyNames_size:
				f.Size = changed.Size
			default:
				return nil, transport.Refusef("config_update.flows.property_names may hold only rate and size")
			}
		}
	}
	return config, nil
}

func (s *session) changeRates(plan *translate.Plan, flows []int) error {
	for _, i := range flows {
		if f := &plan.Flows[i]; len(f.Pauses) > 0 {
			return transport.Refusef("the rate of the pause flow %s cannot change while traffic runs; stop all flows first", value.Quote(f.Name))
		}
	}
	for _, i := range flows {
		for _, part := range plan.Flows[i].Data {
			if err := s.traffic.run.Steer(part, respond.Change{Rate: plan.Test.Flows[part].CurrentRate()}); err != nil {
				return err
			}
		}
	}
	return nil
}
