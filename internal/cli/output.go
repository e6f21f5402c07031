package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/pfcd/pfcd/internal/exit"
	"github.com/pfcd/pfcd/internal/text/paths"
)

// outputFile replaces a regular file only once it is whole, so a command that
// fails leaves an earlier one as it was.
type outputFile struct {
	path string
	// file is nil for a regular file until the first write, so that a command which is killed
	// in mid-run leaves nothing behind.
	file *os.File
	// pending is nil for a device or a pipe, which is written in place.
	pending *renameio.PendingFile
}

// createOutput returns nil for an empty path.
func createOutput(path string) (*outputFile, error) {
	if path == "" {
		return nil, nil
	}
	o := &outputFile{path: path}
	if err := o.open(); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	if o.pending != nil {
		o.abandon()
		o.file, o.pending = nil, nil
	}
	return o, nil
}

func (o *outputFile) Write(b []byte) (int, error) {
	if o.file == nil {
		if err := o.open(); err != nil {
			return 0, err
		}
	}
	return o.file.Write(b)
}

func (o *outputFile) open() error {
	target, err := paths.Resolve(o.path)
	if err != nil {
		return err
	}
	if fd, ok := paths.Descriptor(target); ok {
		// Opened anew, a file behind /dev/stdout would be written from its start.
		fd, err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		o.file = os.NewFile(uintptr(fd), o.path)
		return err
	}
	old, err := os.Stat(o.path)
	if err == nil && !old.Mode().IsRegular() {
		o.file, err = os.OpenFile(o.path, os.O_WRONLY, 0)
		return err
	}
	o.pending, err = renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	if o.file = o.pending.File; old != nil {
		o.keepOwner(old)
	}
	return nil
}

// keepOwner keeps a private file readable by its owner after a run under sudo.
// Only root may give a file away, so for anyone else it may change nothing.
func (o *outputFile) keepOwner(old fs.FileInfo) {
	owner := old.Sys().(*syscall.Stat_t)
	_ = o.file.Chown(int(owner.Uid), int(owner.Gid))
}

// commit moves the file into place, unless writing it gave an error.
func (o *outputFile) commit(err error) error {
	if err == nil && o.file == nil {
		err = o.open()
	}
	switch {
	case err != nil:
	case o.pending != nil:
		err = o.pending.CloseAtomicallyReplace()
	default:
		err = o.file.Close()
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", o.path, withoutPath(err))
	}
	return nil
}

// withoutPath leaves out the name of the temporary file, which the user has never seen.
func withoutPath(err error) error {
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		return named.Err
	}
	return err
}

// abandon removes what was not committed.
func (o *outputFile) abandon() {
	switch {
	case o == nil || o.file == nil:
	case o.pending != nil:
		_ = o.pending.Cleanup()
	default:
		_ = o.file.Close()
	}
}

// resultOutputs holds nil for a file that is not asked for, or cannot be written.
type resultOutputs struct{ junit, html *outputFile }

func createResultOutputs(junitPath, htmlPath string) (resultOutputs, error) {
	junit, err := createOutput(junitPath)
	page, pageErr := createOutput(htmlPath)
	return resultOutputs{junit, page}, errors.Join(err, pageErr)
}

func (o resultOutputs) abandon() {
	o.junit.abandon()
	o.html.abandon()
}

// write fills each file that was asked for. One that fails does not cost the other.
func (o resultOutputs) write(junit, page func(io.Writer) error) (err error) {
	// After a signal, a slow host must not cost the files of what has been measured.
	defer exit.Postpone()()
	if o.junit != nil {
		err = o.junit.commit(junit(o.junit))
	}
	if o.html != nil {
		err = errors.Join(err, o.html.commit(page(o.html)))
	}
	return err
}
