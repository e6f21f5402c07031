package far

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync"

	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/version"
)

// protocol must be raised when an operation or a field changes its meaning. A field
// that comes or goes changes the shape by itself.
const protocol = 1

// hello is each side's first message. It keeps these keys in every version.
type hello struct {
	Protocol int    `json:"protocol"`
	Shape    string `json:"shape"`
	Version  string `json:"version"`
}

var ownHello = sync.OnceValue(func() hello {
	return hello{protocol, shapeOf(testbed.Test{}, testbed.Result{}, snapshot.DCBX{}, wireLink{}, controlRequest{}, controlAnswers{},
		offerRequest{}, steerRequest{}), version.String()}
})

// VersionError refuses a far end that does not speak this program's protocol.
type VersionError struct{ Far string }

func (e *VersionError) Error() string {
	return fmt.Sprintf("the far end is pfcd %s and this is pfcd %s, which cannot run a test together; install the same version on both, and restart its service",
		value.Printable(e.Far), version.String())
}

func readHello(m *message) (other hello, err error) {
	if m.Op != opHello || json.Unmarshal(m.Body, &other) != nil {
		return other, errors.New("the other side does not greet as a pfcd test bed does")
	}
	if own := ownHello(); other.Protocol != own.Protocol || other.Shape != own.Shape {
		return other, &VersionError{other.Version}
	}
	return other, nil
}

// shapeOf is a digest of the fields of some documents. Without it, a figure that the
// far end does not have would read as zero.
func shapeOf(documents ...any) string {
	digest, seen := sha256.New(), map[reflect.Type]bool{}
	for _, document := range documents {
		describe(digest, reflect.TypeOf(document), seen)
	}
	return fmt.Sprintf("%.8x", digest.Sum(nil))
}

func describe(w io.Writer, t reflect.Type, seen map[reflect.Type]bool) {
	_, _ = fmt.Fprint(w, t.Kind(), "(")
	switch kind := t.Kind(); {
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map:
		describe(w, t.Elem(), seen)
	case kind == reflect.Struct && !seen[t]:
		seen[t] = true
		for field := range t.Fields() {
			if field.IsExported() || field.Anonymous {
				_, _ = fmt.Fprint(w, field.Name, field.Tag.Get("json"), " ")
				describe(w, field.Type, seen)
			}
		}
	}
	_, _ = fmt.Fprint(w, ")")
}
