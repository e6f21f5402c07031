package capture_test

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"github.com/pfcd/pfcd/internal/pcap/capture"
)

// FuzzFile begins at a file's first byte, so it reaches compression and the formats that are refused.
func FuzzFile(f *testing.F) {
	plain := fileOf(1, make([]byte, 60))
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(plain)
	_ = w.Close()
	for _, seed := range []string{string(plain), packed.String(), "\x28\xb5\x2f\xfd", "snoop\x00\x00\x00", "\x0a\x0d\x0d\x0a\x1c\x00\x00\x00\x4d\x3c\x2b\x1a\x01\x00\x00\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		r, err := capture.NewReader(bytes.NewReader(file), "a.pcap")
		for i := 0; err == nil && i < 1000; i++ {
			var record capture.Record
			if err = r.Next(&record); err == nil && record.Usable && record.Length < 14+len(record.Frame.Payload) {
				t.Errorf("a frame is shorter than its payload: %+v", record)
			}
		}
		if err != nil && strings.ContainsRune(err.Error(), 0x1b) {
			t.Errorf("the message is not fit for a terminal: %q", err)
		}
	})
}
