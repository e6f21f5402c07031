package otg

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/pfcd/pfcd/internal/otg/transport"
	"github.com/pfcd/pfcd/internal/text/value"
)

// choiceOf returns the branch that a message takes, which must be among the supported. A choice may
// come without its branch and a branch without its choice. With neither, it is the fallback.
func choiceOf(message proto.Message, path, fallback string, supported ...string) (string, error) {
	m := message.ProtoReflect()
	if len(m.GetUnknown()) > 0 {
		return "", transport.Refusef("%s has a field that is newer than version %s of the API", path, sdkVersion)
	}
	var named []string
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		name := string(field.Name())
		if !m.Has(field) {
			continue
		}
		if name == "choice" {
			name = enumName(field.Enum(), m.Get(field).Enum())
		}
		if name != "unspecified" && !slices.Contains(named, name) {
			named = append(named, name)
		}
	}
	options := strings.Join(supported, " or ")
	switch {
	case len(named) > 1:
		return "", transport.Refusef("%s names both %s and %s; choose one", path, named[0], named[1])
	case len(named) == 0 && fallback == "":
		return "", transport.Refusef("%s needs a choice: %s", path, options)
	case len(named) == 0:
		return fallback, nil
	case !slices.Contains(supported, named[0]):
		return "", transport.Refusef("%s.%s is not supported; use %s", path, named[0], options)
	}
	return named[0], nil
}

func enumName(enum protoreflect.EnumDescriptor, number protoreflect.EnumNumber) string {
	if known := enum.Values().ByNumber(number); known != nil {
		return string(known.Name())
	}
	return "(an unknown choice)"
}

// pick returns the places of the wanted names among all, each once. No names stand for all.
func pick(kind string, all, wanted []string) (places []int, _ error) {
	chosen := make([]bool, len(all))
	if len(wanted) == 0 {
		wanted = all
	}
	for _, name := range wanted {
		if !slices.Contains(all, name) {
			if len(all) == 0 {
				return nil, transport.Refusef("there is no %s named %s; the config has none", kind, value.Quote(name))
			}
			return nil, transport.Refusef("there is no %s named %s; %s", kind, value.Quote(name), value.Suggest(name, all))
		}
		for i := range all {
			if all[i] == name && !chosen[i] {
				chosen[i], places = true, append(places, i)
			}
		}
	}
	return places, nil
}

// narrow clears the fields of a row that a request could have named, and has not. No names keep all.
func narrow[Name interface {
	~int32
	protoreflect.Enum
}](row proto.Message, wanted []Name,
) {
	if len(wanted) == 0 {
		return
	}
	m, names := row.ProtoReflect(), wanted[0].Descriptor().Values()
	for i := range names.Len() {
		name := names.Get(i)
		if field := m.Descriptor().Fields().ByName(name.Name()); field != nil && !slices.Contains(wanted, Name(name.Number())) {
			m.Clear(field)
		}
	}
}
