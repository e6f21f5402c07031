package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/pfcd/pfcd/internal/text/paths"
)

// refuseOverwrites refuses an output that is also an input or another output,
// under whatever name. The maps lead from a flag's name to its path, which may
// be empty. An argument goes by words, such as "the capture".
func refuseOverwrites(inputs, outputs map[string]string) error {
	taken := map[string]string{}
	maps.Copy(taken, inputs)
	for _, output := range slices.Sorted(maps.Keys(outputs)) {
		for _, other := range slices.Sorted(maps.Keys(taken)) {
			if paths.Same(outputs[output], taken[other]) {
				return badInput("%s %s is the same file as %s (%s), and would overwrite it; choose another name",
					asFlag(output), outputs[output], asFlag(other), taken[other])
			}
		}
		taken[output] = outputs[output]
	}
	return nil
}

func asFlag(name string) string {
	if strings.Contains(name, " ") {
		return name
	}
	return "--" + strings.TrimPrefix(name, "--")
}
