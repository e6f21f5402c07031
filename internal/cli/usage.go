package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	// groupKey is the annotation of a flag that has a heading of its own in the help.
	groupKey  = "group"
	helpWidth = 100
)

func init() { cobra.AddTemplateFunc("groupedFlags", groupedFlags) }

// usageTemplate is cobra's, with the flags in their groups.
func usageTemplate(root *cobra.Command) string {
	return strings.NewReplacer(".LocalFlags.FlagUsages", "groupedFlags .LocalFlags",
		".InheritedFlags.FlagUsages", "groupedFlags .InheritedFlags").Replace(root.UsageTemplate())
}

// addGroup adds commands under a heading of their own in the parent's help.
func addGroup(parent *cobra.Command, heading string, commands ...*cobra.Command) {
	parent.AddGroup(&cobra.Group{ID: heading, Title: heading + ":"})
	for _, command := range commands {
		command.GroupID = heading
	}
	parent.AddCommand(commands...)
}

// group puts the named flags under a heading.
func group(flags *pflag.FlagSet, heading string, names ...string) {
	for _, name := range names {
		flags.Lookup(name).Annotations = map[string][]string{groupKey: {heading}}
	}
}

// groupedFlags lists the flags without a group, and then each group in the order of its first.
func groupedFlags(flags *pflag.FlagSet) string {
	headings, groups := []string{""}, map[string]*pflag.FlagSet{"": {}}
	flags.VisitAll(func(f *pflag.Flag) {
		heading := strings.Join(f.Annotations[groupKey], "")
		if groups[heading] == nil {
			headings, groups[heading] = append(headings, heading), new(pflag.FlagSet)
		}
		groups[heading].AddFlag(f)
	})
	text := groups[""].FlagUsagesWrapped(helpWidth)
	for _, heading := range headings[1:] {
		text += "\n" + heading + ":\n" + groups[heading].FlagUsagesWrapped(helpWidth)
	}
	return text
}
