// Gke makes one call of the Container API with Google's own client, and prints
// what the client made of the answer. It is a module of its own, which keeps
// that client out of Garret's dependencies. test/environments drives it.
//
//	GKE_URL=https://HOST:PORT GKE_CA=PEM GKE_TOKEN=KEY gke zones|locations METHOD PROJECT ZONE ID JSON
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"

	"golang.org/x/oauth2"
	"google.golang.org/api/container/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "gke:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 6 {
		return errors.New("usage: gke zones|locations METHOD PROJECT ZONE ID JSON")
	}
	asked := call{method: args[1], project: args[2], zone: args[3], id: args[4]}
	if err := errors.Join(json.Unmarshal([]byte(args[5]), &asked.create), json.Unmarshal([]byte(args[5]), &asked.update)); err != nil {
		return err
	}
	service, err := connect(os.Getenv("GKE_URL"), os.Getenv("GKE_CA"), os.Getenv("GKE_TOKEN"))
	if err != nil {
		return err
	}
	var answer any
	if args[0] == "zones" {
		answer, err = asked.inZone(service.Projects.Zones)
	} else {
		answer, err = asked.inLocation(service.Projects.Locations)
	}
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok {
		answer = map[string]any{"refusal": map[string]any{"code": refusal.Code, "message": refusal.Message, "errors": refusal.Errors}}
	} else if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(answer)
}

// connect gives the library both an endpoint and a client, so that it looks for no credentials of its own.
func connect(url, ca, token string) (*container.Service, error) {
	roots := x509.NewCertPool()
	if url == "" || !roots.AppendCertsFromPEM([]byte(ca)) {
		return nil, errors.New("set GKE_URL and GKE_CA")
	}
	client := &http.Client{Transport: &oauth2.Transport{
		Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}),
		Base:   &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}},
	}}
	return container.NewService(context.Background(), option.WithEndpoint(url+"/container/"), option.WithHTTPClient(client))
}

type call struct {
	method, project, zone, id string

	create container.CreateClusterRequest
	update container.UpdateClusterRequest
}

func (c *call) inZone(zones *container.ProjectsZonesService) (any, error) {
	switch c.method {
	case "getServerConfig":
		return zones.GetServerconfig(c.project, c.zone).Do()
	case "clusters.list":
		return zones.Clusters.List(c.project, c.zone).Do()
	case "clusters.get":
		return zones.Clusters.Get(c.project, c.zone, c.id).Do()
	case "clusters.create":
		return zones.Clusters.Create(c.project, c.zone, &c.create).Do()
	case "clusters.update":
		return zones.Clusters.Update(c.project, c.zone, c.id, &c.update).Do()
	case "clusters.delete":
		return zones.Clusters.Delete(c.project, c.zone, c.id).Do()
	case "operations.list":
		return zones.Operations.List(c.project, c.zone).Do()
	case "operations.get":
		return zones.Operations.Get(c.project, c.zone, c.id).Do()
	}
	return nil, fmt.Errorf("there is no method %q", c.method)
}

func (c *call) inLocation(locations *container.ProjectsLocationsService) (any, error) {
	parent := "projects/" + c.project + "/locations/" + c.zone
	cluster := parent + "/clusters/" + c.id
	switch c.method {
	case "getServerConfig":
		return locations.GetServerConfig(parent).Do()
	case "clusters.list":
		return locations.Clusters.List(parent).Do()
	case "clusters.get":
		return locations.Clusters.Get(cluster).Do()
	case "clusters.create":
		return locations.Clusters.Create(parent, &c.create).Do()
	case "clusters.update":
		return locations.Clusters.Update(cluster, &c.update).Do()
	case "clusters.delete":
		return locations.Clusters.Delete(cluster).Do()
	case "operations.list":
		return locations.Operations.List(parent).Do()
	case "operations.get":
		return locations.Operations.Get(parent + "/operations/" + c.id).Do()
	}
	return nil, fmt.Errorf("there is no method %q", c.method)
}
