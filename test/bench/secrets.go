package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/kube/daemon"
)

// This file measures a SharedSecret on its way into spaces, and from there to a store.

const (
	// bareWriters is as many as Garret has for one cluster.
	bareWriters  = 16
	syncedAtMost = 2

	secretsPath      = "/api/v1/secrets"
	sharedSecretPath = "/apis/" + apiVersion + "/namespaces/loft/sharedsecrets/spread"
	storeNamespace   = "store"

	sharedManifest = `{apiVersion: management.loft.sh/v1, kind: SharedSecret, metadata: {name: spread, namespace: loft},
 spec: {access: [{verbs: [sync], users: [sharer]}], data: {serial: MA==}}}`
	copyManifest = `{"metadata":{"name":"copy","labels":{"loft.sh/sharedsecret-name":"spread","loft.sh/sharedsecret-namespace":"loft"}}}`

	pushManifests = `
{apiVersion: external-secrets.io/v1, kind: ClusterSecretStore, metadata: {name: bench},
 spec: {provider: {kubernetes: {remoteNamespace: %[1]s, authRef: {name: login, namespace: %[1]s, key: kubeconfig}}}}}
---
{apiVersion: external-secrets.io/v1alpha1, kind: ClusterPushSecret, metadata: {name: spread},
 spec: {refreshTime: %[2]s, namespaceSelectors: [{matchLabels: {pushed: "true"}}], pushSecretSpec: {
  refreshInterval: %[2]s, secretStoreRefs: [{name: bench, kind: ClusterSecretStore}], selector: {secret: {name: copy}},
  data: [{match: {secretKey: serial, remoteRef: {remoteKey: "{{ .namespace }}", property: serial}}}]}}}
`
)

func measureSecrets(ctx context.Context, o options) (lines []fleetLine, err error) {
	err = withFleet(ctx, o, func(f *fleet) error {
		lines, err = measureLines(ctx, f.oneChange, f.unchangedRefresh)
		return err
	}, kube.WithAudit())
	return lines, err
}

func serialIn(secret *tallied) int {
	serial, _ := strconv.Atoi(string(secret.Data["serial"])) // 0 until it has one
	return serial
}

// oneChange gives each space a copy and a plain Secret. Both sides end when the cluster's watch has delivered their last write.
func (f *fleet) oneChange(ctx context.Context) ([]fleetLine, error) {
	o, err := f.newOwner(ctx, "sharer", f.copies, 0)
	if err != nil {
		return nil, err
	}
	if err := f.stage.Apply(ctx, sharedManifest); err != nil {
		return nil, err
	}
	secretsIn := func(space int) string { return namespacesPath + "/" + o.space(space) + "/secrets" }
	if err := together(ctx, f.cluster.Admin, o.spaces, func(ctx context.Context, c *restClient, space int) error {
		return errors.Join(c.postText(ctx, secretsIn(space), nameOnly("bare")), c.postText(ctx, secretsIn(space), copyManifest),
			c.call(ctx, http.MethodPatch, namespacesPath+"/"+o.space(space), []byte(`{"metadata":{"labels":{"pushed":"true"}}}`)),
			c.awaitText(ctx, secretsIn(space)+"/copy", `"serial"`, true))
	}); err != nil {
		return nil, err
	}
	serials, err := o.tally(ctx, secretsPath, serialIn)
	if err != nil {
		return nil, err
	}
	clients, err := dialAll(ctx, append([]*rest.Config{f.admin}, slices.Repeat(o.straight, bareWriters)...))
	if err != nil {
		return nil, err
	}
	sum := 0
	spreading := func(write func(data []byte) error) func(int) (time.Duration, error) {
		return func(serial int) (time.Duration, error) {
			sum += o.spaces
			data := fmt.Appendf(nil, `{"data":{"serial":%q}}`, base64.StdEncoding.EncodeToString([]byte(strconv.Itoa(serial+1))))
			return timed(func() error { return write(data) }, func() error { return serials.await(ctx, atLeast(sum)) })
		}
	}
	lines, err := byTurns(fmt.Sprintf("One change reaches %d spaces, median", o.spaces), f.samples, spreading(func(data []byte) error {
		var writing errgroup.Group
		for first, c := range clients[1:] {
			writing.Go(func() (err error) {
				for space := first; space < o.spaces && err == nil; space += bareWriters {
					err = c.call(ctx, http.MethodPatch, secretsIn(space)+"/bare", data)
				}
				return err
			})
		}
		return writing.Wait()
	}), spreading(func(data []byte) error {
		return clients[0].call(ctx, http.MethodPatch, sharedSecretPath, fmt.Appendf(nil, `{"spec":%s}`, data))
	}))
	if err == nil {
		lines[0].timesAtMost = syncedAtMost
	}
	return lines, err
}

// unchangedRefresh pushes the copies of [fleet.oneChange] to a namespace of the same cluster, whose audit log so tells of the store too.
func (f *fleet) unchangedRefresh(ctx context.Context) ([]fleetLine, error) {
	if err := f.pushCopies(ctx); err != nil {
		return nil, err
	}
	mark, err := f.cluster.AuditMark()
	if err != nil {
		return nil, err
	}
	// Sync has no timer. It goes through its copies when their source is written.
	if _, err := daemon.Call(ctx, f.admin, http.MethodPatch, sharedSecretPath, displayNamePatch("The same data")); err != nil {
		return nil, err
	}
	got, err := f.quietSpell(ctx)
	if err != nil {
		return nil, err
	}
	events, err := f.cluster.AuditSince(ctx, mark)
	if err != nil {
		return nil, err
	}
	// Other writes before the spell are the last of the set-up.
	ofSecrets := func(event kube.AuditEvent) bool {
		return event.IsWrite() && (event.ObjectRef.Resource == "secrets" || event.ObjectRef.Resource == "events")
	}
	toCluster, toStore := float64(len(slices.DeleteFunc(got.clusterWrites, ofSecrets))), 0.0
	for _, event := range events {
		if ofSecrets(event) && event.ObjectRef.Namespace == storeNamespace {
			toStore++
		} else if ofSecrets(event) {
			toCluster++
		}
	}
	refreshed := map[string]bool{}
	for _, event := range got.clusterReads {
		if event.ObjectRef.Namespace == storeNamespace && event.ObjectRef.Name != "login" && event.Verb == "get" {
			refreshed[event.ObjectRef.Name] = true
		}
	}
	if len(refreshed) < f.copies {
		return nil, fmt.Errorf("only %d of %d pushes were refreshed in %s; raise -idle", len(refreshed), f.copies, f.idle)
	}
	title, writes := fmt.Sprintf("An unchanged refresh of %d copies and pushes, ", f.copies), unit{"writes", 1}
	return []fleetLine{
		{title: title + "to the cluster", unit: writes, through: figure{value: toCluster}},
		{title: title + "to the store", unit: writes, through: figure{value: toStore}},
		{title: title + "to etcd", unit: writes, through: figure{value: float64(got.etcdWrites)}},
	}, nil
}

// pushCopies returns when the store has every copy's last value.
func (f *fleet) pushCopies(ctx context.Context) error {
	clients, err := dialAll(ctx, []*rest.Config{f.cluster.Admin})
	if err != nil {
		return err
	}
	stored, err := newTally(ctx, []*rest.Config{f.cluster.Admin}, secretsPath, storeNamespace+"/", serialIn)
	if err != nil {
		return err
	}
	login := fmt.Sprintf(`{"metadata":{"name":"login"},"stringData":{"kubeconfig":%q}}`, f.cluster.Kubeconfig())
	if err := errors.Join(
		clients[0].postText(ctx, namespacesPath, nameOnly(storeNamespace)),
		clients[0].postText(ctx, namespacesPath+"/"+storeNamespace+"/secrets", login),
		f.stage.Apply(ctx, fmt.Sprintf(pushManifests, storeNamespace, max(time.Second, f.idle/3).Truncate(time.Second))),
	); err != nil {
		return err
	}
	return stored.await(ctx, atLeast(f.copies*f.samples))
}
