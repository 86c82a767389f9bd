package outbound_test

import (
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/garret-io/garret/server/internal/outbound"
)

// verdict asks what the dialer would do with an address. Nothing is dialled.
func verdict(address string, allowed ...string) error {
	var networks []netip.Prefix
	for _, network := range allowed {
		networks = append(networks, netip.MustParsePrefix(network))
	}
	return outbound.Dialer(networks).Control("tcp", net.JoinHostPort(address, "443"), nil)
}

func TestInternalAddressesAreRefused(t *testing.T) {
	t.Parallel()
	for class, addresses := range map[string]string{
		"loopback":    "127.0.0.1 127.255.0.9 ::1",
		"link-local":  "169.254.10.20 fe80::1 fe80::1%eth0",
		"private":     "10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 fc00::1 fd12::1 fec0::1",
		"unspecified": "0.0.0.0 0.1.2.3 ::",
		"multicast":   "224.0.0.1 239.1.1.1 255.255.255.255 ff02::1 ff0e::1",
		"CGNAT":       "100.64.0.0 100.127.255.255",
		"reserved":    "192.0.0.8 198.19.0.1 240.0.0.1",
		"mapped":      "::ffff:127.0.0.1 ::ffff:10.0.0.1 ::ffff:100.64.0.1 ::10.0.0.1 ::ffff:0:10.0.0.1",
		"NAT64":       "64:ff9b::127.0.0.1 64:ff9b::10.0.0.1 64:ff9b::10.0.0.1%eth0 64:ff9b:1::1",
		"tunnelled":   "2002:7f00:1::1 2002:c0a8:101::1 2001:0:1::1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if err := verdict(address); err == nil || !strings.Contains(err.Error(), "--allow-outbound") {
				t.Errorf("%s, %s: got %v, want a refusal that names the flag", class, address, err)
			}
		}
	}
}

func TestPublicAddressesPass(t *testing.T) {
	t.Parallel()
	for _, address := range []string{
		"203.0.113.7", "100.63.255.255", "100.128.0.0", "172.32.0.0", "2001:db8::1",
		"::ffff:203.0.113.7", "64:ff9b::203.0.113.7", "2002:cb00:7107::1",
	} {
		if err := verdict(address); err != nil {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestAllowedNetworksPassAndNoOthers(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]bool{
		"10.1.2.3": true, "::ffff:10.1.2.3": true, "64:ff9b::10.1.2.3": true, "fd12::1": true, "203.0.113.7": true,
		"10.2.0.1": false, "::ffff:10.2.0.1": false, "fd13::1": false, "127.0.0.1": false,
	} {
		if err := verdict(address, "10.1.0.0/16", "fd12::/16"); (err == nil) != want {
			t.Errorf("%s: got %v, want it to pass: %t", address, err, want)
		}
	}
}

func TestOnlyIPAddressesPass(t *testing.T) {
	t.Parallel()
	if outbound.Dialer(nil).Control("unix", "example.sock", nil) == nil {
		t.Error("the path of a socket passed")
	}
}
