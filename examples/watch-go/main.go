// Command watch-go prints every change to Garret's teams, once and in order,
// also across restarts of the server.
//
//	export GARRET_TOKEN=$(kubectl --kubeconfig .garret/admin.kubeconfig \
//		config view --raw -o 'jsonpath={.users[0].user.token}')
//	go run ./examples/watch-go --ca .garret/ca.crt
//
// It prints RESET, an ADDED line for each existing team, SYNCED, and then the
// changes. RESET comes again if it was away for longer than the server keeps
// history: a consumer that holds a copy of the teams drops it there.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

func main() {
	address := flag.String("address", "127.0.0.1:8443", "the server's host and port")
	caFile := flag.String("ca", ".garret/ca.crt", "the certificate of the server's CA")
	flag.Parse()
	// Other users of the machine could read a token that was given as a flag.
	log.Fatal(run(context.Background(), *address, *caFile, os.Getenv("GARRET_TOKEN")))
}

func run(ctx context.Context, address, caFile, token string) error {
	if token == "" {
		return errors.New("set GARRET_TOKEN to a bearer token")
	}
	trust, err := credentials.NewClientTLSFromFile(caFile, "")
	if err != nil {
		return err
	}
	conn, err := grpc.NewClient(address,
		grpc.WithTransportCredentials(trust),
		// Without pings, a dead connection looks like a quiet watch.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second, Timeout: 10 * time.Second}))
	if err != nil {
		return err
	}
	defer conn.Close()

	w := watcher{teams: managementv1.NewTeamServiceClient(conn)}
	return w.follow(metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token))
}

type watcher struct {
	teams   managementv1.TeamServiceClient
	version string // where to resume; empty until all existing teams have arrived
}

// follow watches again and again, until an error that no retry can cure.
func (w *watcher) follow(ctx context.Context) error {
	for {
		switch err := w.watch(ctx); status.Code(err) {
		case codes.Unavailable:
			log.Printf("trying again: %v", err)
			time.Sleep(time.Second)
		case codes.OutOfRange:
			log.Printf("starting anew: %v", err)
			w.version = ""
		default:
			return err
		}
	}
}

// watch handles the events of one stream, and returns what ended it.
func (w *watcher) watch(ctx context.Context) error {
	request := &commonv1.WatchRequest{ResourceVersion: w.version}
	if w.version == "" {
		request.SendInitialEvents, request.ResourceVersionMatch = new(true), "NotOlderThan"
	}
	events, err := w.teams.WatchTeams(ctx, request)
	if err != nil {
		return err
	}
	for first := true; ; first = false {
		event, err := events.Recv()
		if err != nil {
			return err
		}
		if first && w.version == "" {
			fmt.Println("RESET")
		}
		w.handle(event)
	}
}

func (w *watcher) handle(event *managementv1.TeamEvent) {
	meta := event.GetObject().GetMetadata()
	synced := event.GetType() == "BOOKMARK" && meta.GetAnnotations()["k8s.io/initial-events-end"] == "true"
	if synced {
		fmt.Println("SYNCED")
	} else if event.GetType() != "BOOKMARK" {
		fmt.Println(event.GetType(), meta.GetName(), meta.GetResourceVersion())
	}
	// An existing team may be older than the history, so resuming starts at the bookmark.
	if synced || w.version != "" {
		w.version = meta.GetResourceVersion()
	}
}
