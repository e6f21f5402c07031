package transport

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/pfcd/pfcd/internal/text/value"
)

// A string is matched too, so that what looks like a number inside it is passed over.
var stringOrExponent = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[\d.]+e[-+]\d+`)

// encode writes no exponents, because the Python client reads YAML 1.1, where 1e-7 is a string.
func encode(message proto.Message) ([]byte, error) {
	text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(message)
	if err != nil || !bytes.Contains(text, []byte("e-")) && !bytes.Contains(text, []byte("e+")) {
		return text, err
	}
	return stringOrExponent.ReplaceAllFunc(text, func(token []byte) []byte {
		number, err := strconv.ParseFloat(string(token), 64)
		if err != nil {
			return token
		}
		return strconv.AppendFloat(nil, number, 'f', -1, 64)
	}), nil
}

func decode(text []byte, into proto.Message) error {
	if err := protojson.Unmarshal(text, into); err != nil {
		// The library varies the space after its prefix on purpose.
		cause := strings.TrimSpace(strings.TrimPrefix(err.Error(), "proto:"))
		return Refusef("the body is not a valid %s: %s", into.ProtoReflect().Descriptor().Name(), cause)
	}
	return nil
}

// sentences returns each line of an error as valid text, which protobuf insists on.
func sentences(err error) (lines []string) {
	for line := range strings.Lines(err.Error()) {
		lines = append(lines, strings.ToValidUTF8(value.Printable(strings.TrimSpace(line)), "?"))
	}
	return lines
}
