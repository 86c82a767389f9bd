package main

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/genproto/googleapis/api/httpbody"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"k8s.io/client-go/rest"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

// grpcClient is the generated client with grpc-go's defaults.
type grpcClient struct {
	conn  *grpc.ClientConn
	teams managementv1.TeamServiceClient
	token metadata.MD
}

func dialGRPC(config *rest.Config) (client, error) {
	trust, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	conn, err := grpc.NewClient(strings.TrimPrefix(config.Host, "https://"),
		grpc.WithTransportCredentials(credentials.NewTLS(trust)), grpc.WithNoProxy())
	if err != nil {
		return nil, err
	}
	return &grpcClient{conn, managementv1.NewTeamServiceClient(conn), metadata.Pairs("authorization", "Bearer "+config.BearerToken)}, nil
}

func (c *grpcClient) close() { c.conn.Close() }

func (c *grpcClient) signed(ctx context.Context) context.Context {
	return metadata.NewOutgoingContext(ctx, c.token)
}

func (c *grpcClient) create(ctx context.Context, t team) error {
	created, err := c.teams.CreateTeam(c.signed(ctx), &managementv1.CreateTeamRequest{Team: &managementv1.Team{
		Metadata: &commonv1.ObjectMeta{Name: t.name, Labels: map[string]string{shardLabel: t.shard}},
		Spec: &managementv1.TeamSpec{
			DisplayName: t.displayName,
			Description: t.description,
			Owner:       &commonv1.UserOrTeam{User: t.owner},
			Users:       t.users,
			Groups:      t.groups,
		},
	}})
	if err != nil {
		return err
	}
	return named(created, t.name)
}

func (c *grpcClient) get(ctx context.Context, name string) error {
	found, err := c.teams.GetTeam(c.signed(ctx), &commonv1.GetRequest{Name: name})
	if err != nil {
		return err
	}
	return named(found, name)
}

func (c *grpcClient) list(ctx context.Context, q query) error {
	request := &commonv1.ListRequest{LabelSelector: q.selector(), Limit: int64(q.limit)}
	teams, inShard := 0, 0
	for {
		page, err := c.teams.ListTeams(c.signed(ctx), request)
		if err != nil {
			return err
		}
		for _, item := range page.GetItems() {
			if strings.HasPrefix(item.GetMetadata().GetName(), namePrefix) {
				teams++
			}
			if item.GetMetadata().GetLabels()[shardLabel] == q.shard {
				inShard++
			}
		}
		request.ContinueToken = page.GetMetadata().GetContinueToken()
		if request.GetContinueToken() == "" || q.limit > 0 {
			return q.check(teams, inShard)
		}
	}
}

func (c *grpcClient) rename(ctx context.Context, name, displayName string) (string, error) {
	renamed, err := c.teams.PatchTeam(c.signed(ctx), &commonv1.PatchRequest{
		Name:  name,
		Patch: &httpbody.HttpBody{ContentType: "application/merge-patch+json", Data: displayNamePatch(displayName)},
	})
	return renamed.GetMetadata().GetResourceVersion(), err
}

func (c *grpcClient) watch(ctx context.Context, version string) (expectFunc, error) {
	events, err := c.teams.WatchTeams(c.signed(ctx), &commonv1.WatchRequest{ResourceVersion: version, AllowWatchBookmarks: new(false)})
	if err != nil {
		return nil, err
	}
	if _, err := events.Header(); err != nil {
		return nil, err
	}
	return func(displayName string) error {
		event, err := events.Recv()
		if err != nil {
			return fmt.Errorf("a watch ended: %w", err)
		}
		if event.GetType() != "MODIFIED" || event.GetObject().GetSpec().GetDisplayName() != displayName {
			return fmt.Errorf("got %v, want the change to %q", event, displayName)
		}
		return nil
	}, nil
}

func named(team *managementv1.Team, name string) error {
	if got := team.GetMetadata().GetName(); got != name {
		return fmt.Errorf("got team %q, want %q", got, name)
	}
	return nil
}
