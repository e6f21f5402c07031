package testbed

// BeforeWatching calls f when each watch of a local run is about to start.
func BeforeWatching(run Run, f func()) {
	r := run.(*localRun)
	for i, p := range r.parts {
		if p.role == watching {
			r.runs[i].BeforeStart = f
		}
	}
}
