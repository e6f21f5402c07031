package cli

import (
	"cmp"

	"github.com/pfcd/pfcd/internal/text/logs"
)

func (a *app) openLog(levelName, format string) error {
	log, err := logs.New(a.screen, cmp.Or(levelName, "warn"), format)
	if err != nil {
		return badInput("%w", err)
	}
	a.log, a.notice = log, log
	if levelName == "" && (!a.json || !a.mixed) {
		a.notice, _ = logs.New(a.screen, "info", format) // the format has passed
	}
	a.stderr.log.Store(a.log)
	return nil
}
