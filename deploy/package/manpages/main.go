// Command manpages writes a man page for each of pfcd's commands, and for pfcd-otg.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/pfcd/pfcd/internal/cli"
	otgcommand "github.com/pfcd/pfcd/internal/otg/command"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: manpages VERSION DIRECTORY")
		os.Exit(2)
	}
	for _, program := range []*cobra.Command{cli.Command(), otgcommand.New(nil)} {
		if err := writePages(program, os.Args[1], os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, "manpages:", err)
			os.Exit(1)
		}
	}
}

func writePages(command *cobra.Command, version, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, pageName(command)+".1"), []byte(page(command, version)), 0o644); err != nil {
		return err
	}
	for _, sub := range subcommands(command) {
		if err := writePages(sub, version, dir); err != nil {
			return err
		}
	}
	return nil
}
