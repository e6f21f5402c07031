package config

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strings"

	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

const maxPageHosts = 64

// Page says whether the live page is served on the metrics address.
type Page struct {
	On bool
	// Hosts holds further names under which it answers, as [HostName] spells them.
	Hosts []string
}

var dnsName = regexp.MustCompile(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)

// HostName returns the name or address in a Host header, without a port and in one spelling.
func HostName(header string) string {
	name := header
	if host, _, err := net.SplitHostPort(header); err == nil {
		name = host
	}
	if address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(name, "["), "]")); err == nil {
		return address.WithZone("").Unmap().String()
	}
	return strings.TrimSuffix(strings.ToLower(name), ".")
}

// IsLoopback reports whether a result of [HostName] can mean only this machine.
func IsLoopback(name string) bool {
	address, _ := netip.ParseAddr(name)
	return name == "localhost" || address.IsLoopback()
}

// readPage leaves the page off where others could reach it, unless the file asks for it.
func (c *Config) readPage(root *yamlfile.Node) error {
	c.Page.On = IsLoopback(HostName(c.Metrics))
	if err := yamlfile.Field(root, "page", &c.Page.On, value.Bool); err != nil {
		return err
	}
	if c.Page.On && c.Metrics == "" {
		return root.Get("page").Errorf(`the page is served on the metrics address, and that is off; give "metrics" an address`)
	}
	for _, node := range root.Get("page-hosts").Items() {
		names, err := yamlfile.Parse(node, parsePageHosts)
		if err != nil {
			return err
		}
		if c.Page.Hosts = append(c.Page.Hosts, names...); len(c.Page.Hosts) > maxPageHosts {
			return node.Errorf("more than %d names in page-hosts, which is the limit; list fewer", maxPageHosts)
		}
	}
	return nil
}

func parsePageHosts(text string) (names []string, err error) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		name := HostName(word)
		if _, err := netip.ParseAddr(name); strings.Contains(word, "/") || err != nil && !dnsName.MatchString(name) {
			return nil, fmt.Errorf("%s is not a host's name or address; write each one out, like lab7.example.com or 192.0.2.7", value.Quote(word))
		}
		names = append(names, name)
	}
	return names, nil
}
