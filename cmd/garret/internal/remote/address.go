package remote

import (
	"errors"
	"net/url"
	"strings"
)

// ManagementPath is where a server offers its own API to Kubernetes clients.
const ManagementPath = "/kubernetes/management"

// ClustersPath is followed by a cluster's name in the addresses of a server's proxy.
const ClustersPath = "/kubernetes/cluster/"

// VirtualClustersPath is followed by CLUSTER/SPACE/NAME.
const VirtualClustersPath = "/kubernetes/virtualcluster/"

const linkPath = "/reset"

// Address is what a person gives to say where to sign in.
type Address struct {
	Server string // https://HOST or https://HOST:PORT
	// ResetKey is set by a link, and Fingerprint by one from a server with Garret's own CA.
	ResetKey, Fingerprint string
}

// ParseAddress reads HOST:PORT, a server's URL, or the link of an invitation.
// Its errors quote nothing, since a link is a secret.
func ParseAddress(text string) (Address, error) {
	if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
		text = "https://" + text
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "https" || parsed.Hostname() == "" || parsed.User != nil {
		return Address{}, errors.New("a server's address has the form https://HOST or https://HOST:PORT")
	}
	address := Address{Server: "https://" + strings.ToLower(parsed.Host)}
	switch strings.TrimSuffix(parsed.Path, "/") {
	case "", ManagementPath:
		return address, nil
	case linkPath:
		values, err := url.ParseQuery(parsed.EscapedFragment())
		if err != nil || values.Get("key") == "" {
			return Address{}, errors.New("the link is incomplete; copy all of it, and put it in single quotes")
		}
		address.ResetKey, address.Fingerprint = values.Get("key"), values.Get("ca")
		return address, nil
	}
	return Address{}, errors.New("a server's address has no path: https://HOST or https://HOST:PORT")
}
