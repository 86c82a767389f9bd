package loftcli

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/garret-io/garret/test/internal/garrettest"
)

type object = garrettest.Object

// Answers are the parameters of apps by name, as the YAML that the CLI makes of its --parameters.
type Answers map[string]string

func (l CLI) onlyCluster() string {
	l.t.Helper()
	clusters := l.ListClusters()
	if len(clusters) != 1 {
		l.t.Fatalf("the CLI cannot pick one of the clusters %q", clusters)
	}
	return clusters[0]
}

// lastOwner picks the last one on offer.
func (l CLI) lastOwner(cluster string) map[string]any {
	l.t.Helper()
	owners := l.Members(cluster, "memberaccess")
	if len(owners) == 0 {
		l.t.Fatal("the CLI finds no owner for the space")
	}
	kind, owner, _ := strings.Cut(owners[len(owners)-1], ":")
	return map[string]any{kind: owner}
}

// spaceTemplate returns the one of a name, or else the cluster's default, or nil.
func (l CLI) spaceTemplate(cluster object, name string) object {
	l.t.Helper()
	annotations, _ := cluster.At("metadata.annotations").(map[string]any)
	standard, _ := annotations["space.loft.sh/default-template"].(string)
	if name = cmp.Or(name, standard); name == "" {
		return nil
	}
	return l.get(Management + "spacetemplates/" + name)
}

// metadataFrom expands a template, which may be nil, and names it in an annotation.
func metadataFrom(template object, key, name string, annotations map[string]any) map[string]any {
	metadata := map[string]any{"name": name, "creationTimestamp": nil}
	all := map[string]any{}
	if template != nil {
		inherited, _ := template.At("spec.template.metadata.annotations").(map[string]any)
		maps.Copy(all, inherited)
		all[key] = template.Name()
	}
	if maps.Copy(all, annotations); len(all) > 0 {
		metadata["annotations"] = all
	}
	if labels := template.At("spec.template.metadata.labels"); labels != nil {
		metadata["labels"] = labels
	}
	return metadata
}

// spaceMetadata has --sleep-after 3600.
func spaceMetadata(template object, name string) map[string]any {
	return metadataFrom(template, "loft.sh/space-template", name, map[string]any{"sleepmode.loft.sh/timezone": "CET#3600", "sleepmode.loft.sh/sleep-after": "3600"})
}

// withApps adds a template's apps to a creation. The CLI sends no release name.
func (l CLI) withApps(creation, template object, defaultNamespace string, answers Answers) object {
	l.t.Helper()
	references := template.Objects("spec.template.apps")
	if len(references) == 0 {
		return creation
	}
	var apps []object
	listed := l.get(Management + "apps").Names()
	for _, reference := range references {
		name := reference.Text("name")
		if !slices.Contains(listed, name) {
			l.t.Fatalf("the CLI does not find the app %s among %q", name, listed)
		}
		app := object{"name": name, "namespace": cmp.Or(reference.Text("namespace"), defaultNamespace), "parameters": answers[name]}
		maps.DeleteFunc(app, func(_ string, value any) bool { return value == "" })
		apps = append(apps, app)
	}
	return creation.With("apps", apps)
}

// runTask returns the log. The CLI takes a task that has not failed by then for a success.
func (l CLI) runTask(self object, prefix, title, cluster string, work object) string {
	l.t.Helper()
	access := object{"verbs": []string{"*"}, "subresources": []string{"*"}, "users": []string{self.Text("status.user.name")}}
	if team := self.Text("status.team.name"); team != "" {
		delete(access, "users")
		access["teams"] = []string{team}
	}
	path := Management + "tasks/" + l.Send(http.MethodPost, Management+"tasks", manifest("management.loft.sh", "Task", map[string]any{"generateName": prefix},
		map[string]any{"displayName": title, "access": []object{access}, "target": object{"cluster": object{"cluster": cluster}}, "task": work})).Object(l.t).Name()
	garrettest.Eventually(l.t, "the task starts", func() bool {
		return slices.Contains([]string{"Running", "Succeeded", "Failed"}, l.get(path).Text("status.podPhase"))
	})
	log := l.client.Get(l.t, path+"/log?follow=true").Want(l.t, http.StatusOK).Body
	if phase := l.get(path).Text("status.podPhase"); phase != "Succeeded" {
		l.t.Fatalf("the task is %s after its log:\n%s", phase, log)
	}
	return log
}

// CreateSpace returns the answer to its POST.
func (l CLI) CreateSpace(name string) *garrettest.Response {
	l.t.Helper()
	cluster, owner, _, template := l.prepareSpace("")
	return l.Send(http.MethodPost, Spaces(cluster), manifest("cluster.loft.sh", "Space", spaceMetadata(template, name), owner))
}

// CreateSpaceWithApps has a --template with apps, which makes the CLI use a task. It returns the log.
func (l CLI) CreateSpaceWithApps(name, templateName string, answers Answers) string {
	l.t.Helper()
	cluster, owner, self, template := l.prepareSpace(templateName)
	creation := l.withApps(object{"metadata": spaceMetadata(template, name), "owner": owner}, template, "", answers)
	return l.runTask(self, "create-space-", "Create Space "+name, cluster, object{"spaceCreation": creation})
}

func (l CLI) prepareSpace(templateName string) (cluster string, owner, self, template object) {
	l.t.Helper()
	l.checkVersion()
	cluster = l.onlyCluster()
	owner, self = l.lastOwner(cluster), l.self()
	return cluster, owner, self, l.spaceTemplate(l.get(Management+"clusters/"+cluster), templateName)
}

// CreateVirtualCluster has --space, and takes the cluster's default template.
func (l CLI) CreateVirtualCluster(name, space string, answers Answers) {
	l.t.Helper()
	l.checkVersion()
	cluster, self := l.onlyCluster(), l.self()
	template, release := l.virtualDefaults(cluster)
	found := l.get(Management + "clusters/" + cluster)
	metadata := metadataFrom(template, "loft.sh/virtual-cluster-template", name, nil)
	metadata["namespace"] = space
	creation := object{"metadata": metadata, "helmRelease": release, "wait": true}
	if answer := l.Send(http.MethodGet, Spaces(cluster)+"/"+space, nil); answer.Code != http.StatusOK {
		answer.Want(l.t, http.StatusNotFound)
		owner, spaceTemplate := l.lastOwner(cluster), l.spaceTemplate(found, template.Text("spec.spaceTemplateRef.name"))
		creation["spaceCreation"] = l.withApps(object{"metadata": spaceMetadata(spaceTemplate, space), "owner": owner}, spaceTemplate, "", nil)
	}
	creation = l.withApps(creation, template, "default", answers)
	l.runTask(self, "create-vcluster-", "Create Virtual Cluster "+name, cluster, object{"virtualClusterCreation": creation})
}

func (l CLI) virtualDefaults(cluster string) (template, release object) {
	l.t.Helper()
	defaults := l.get(Management + "clusters/" + cluster + "/virtualclusterdefaults")
	template, _ = defaults.At("defaultTemplate").(map[string]any)
	release = object{"chart": map[string]any{}}
	if version := defaults.Text("latestVersion"); version != "" {
		release = release.With("chart.version", version)
	}
	if values := defaults.Text("values"); values != "" {
		release["values"] = values
	}
	return template, release
}
