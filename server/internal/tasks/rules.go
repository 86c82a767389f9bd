package tasks

import (
	"cmp"
	"strconv"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/errand"
	"github.com/garret-io/garret/server/internal/helm"
	"github.com/garret-io/garret/server/internal/schema"
)

var (
	targetPath = field.NewPath("spec", "target")
	workPath   = field.NewPath("spec", "task")
)

// defaultTask lets an update leave out what its writer cannot read, or has never sent.
func defaultTask(old, next *v1.Task) {
	if old == nil {
		return
	}
	if next.GetSpec().GetScope() == nil {
		next.Spec.Scope = proto.CloneOf(old.GetSpec().GetScope())
	}
	if proto.Equal(next.GetSpec(), schema.Redact(old.GetSpec(), commonv1.Secrecy_SECRECY_EDITORS)) {
		next.Spec = proto.CloneOf(old.GetSpec())
	}
}

func validateTask(task *v1.Task) field.ErrorList {
	target, work := task.GetSpec().GetTarget(), task.GetSpec().GetTask()
	switch creates := work.GetSpaceCreation() != nil || work.GetVirtualClusterCreation() != nil; {
	case fieldsSet(target) != 1:
		return field.ErrorList{field.Required(targetPath, "exactly one of cluster and virtualCluster")}
	case fieldsSet(work) != 1:
		return field.ErrorList{field.Required(workPath, "exactly one kind of work, such as spaceCreation, virtualClusterCreation, helm or apply")}
	case creates && target.GetCluster() == nil:
		return field.ErrorList{field.Required(targetPath.Child("cluster"), "spaces and virtual clusters are made in a connected cluster")}
	case (work.GetVirtualClusterUpgrade() != nil || work.GetVirtualClusterDeletion() != nil) && target.GetVirtualCluster() == nil:
		return field.ErrorList{field.Required(targetPath.Child("virtualCluster"), "")}
	case work.GetSpaceCreation() != nil:
		return validateSpaceCreation(work.GetSpaceCreation(), workPath.Child("spaceCreation"))
	case work.GetVirtualClusterCreation() != nil:
		return validateVirtualCreation(task.GetSpec(), workPath.Child("virtualClusterCreation"))
	case work.GetHelm() != nil:
		return validateHelm(work.GetHelm(), workPath.Child("helm"))
	case work.GetApply() != nil:
		return faultIn(workPath.Child("apply", "args"), helm.ValidateApplyArgs(work.GetApply().GetArgs()))
	case work.GetAppInstallation() != nil:
		installation := work.GetAppInstallation()
		return faultIn(workPath.Child("appInstallation", "args"), helm.ValidateArgs(operationOf(installation.GetType()), installation.GetArgs()))
	}
	return nil
}

func fieldsSet(message proto.Message) (count int) {
	message.ProtoReflect().Range(func(protoreflect.FieldDescriptor, protoreflect.Value) bool {
		count++
		return true
	})
	return count
}

func faultIn(path *field.Path, err error) field.ErrorList {
	if err == nil {
		return nil
	}
	return field.ErrorList{field.Forbidden(path, err.Error())}
}

// validateLabel is for names that go into a path.
func validateLabel(name string, path *field.Path) field.ErrorList {
	if name == "" {
		return field.ErrorList{field.Required(path, "")}
	}
	if faults := validation.IsDNS1123Label(name); len(faults) > 0 {
		return field.ErrorList{field.Invalid(path, name, faults[0])}
	}
	return nil
}

func validateSpaceCreation(creation *v1.SpaceCreationTask, path *field.Path) field.ErrorList {
	return validateLabel(creation.GetMetadata().GetName(), path.Child("metadata", "name"))
}

func validateVirtualCreation(spec *v1.TaskSpec, path *field.Path) field.ErrorList {
	creation, place := spec.GetTask().GetVirtualClusterCreation(), VirtualClusterOf(spec)
	faults := append(validateLabel(place.VirtualCluster, path.Child("metadata", "name")), validateLabel(place.Namespace, path.Child("metadata", "namespace"))...)
	if space := creation.GetSpaceCreation(); space != nil && space.GetMetadata().GetName() != place.Namespace {
		faults = append(faults, field.Invalid(path.Child("spaceCreation", "metadata", "name"), space.GetMetadata().GetName(), "must be the virtual cluster's namespace"))
	}
	return faults
}

func validateHelm(work *v1.HelmTask, path *field.Path) field.ErrorList {
	operation, config := operationOf(work.GetType()), work.GetRelease().GetConfig()
	faults := faultIn(path.Child("args"), helm.ValidateArgs(operation, work.GetArgs()))
	if text := work.GetRollbackRevision(); text != "" {
		if revision, err := strconv.Atoi(text); err != nil || revision < 0 || operation != helm.Rollback {
			faults = append(faults, field.Invalid(path.Child("rollbackRevision"), text, "must be the number of a revision, in a task of type Rollback"))
		}
	}
	if (operation == helm.Install || operation == helm.Upgrade) && (config.GetChart().GetName() == "") == (config.GetManifests() == "") {
		faults = append(faults, field.Required(path.Child("release", "config"), "either a chart or manifests"))
	}
	return faults
}

// placeOf returns where a task's requests go.
func placeOf(spec *v1.TaskSpec) errand.Place {
	if virtual := spec.GetTarget().GetVirtualCluster(); virtual != nil {
		return errand.Place{Cluster: virtual.GetCluster(), Namespace: virtual.GetNamespace(), VirtualCluster: virtual.GetName()}
	}
	return errand.Place{Cluster: spec.GetTarget().GetCluster().GetCluster()}
}

// VirtualClusterOf returns the virtual cluster that a task makes, upgrades or deletes, or else nothing.
func VirtualClusterOf(spec *v1.TaskSpec) errand.Place {
	work, place := spec.GetTask(), placeOf(spec)
	if creation := work.GetVirtualClusterCreation(); creation != nil {
		place.VirtualCluster = creation.GetMetadata().GetName()
		place.Namespace = cmp.Or(creation.GetMetadata().GetNamespace(), creation.GetSpaceCreation().GetMetadata().GetName(), spec.GetTarget().GetCluster().GetNamespace())
	} else if work.GetVirtualClusterUpgrade() == nil && work.GetVirtualClusterDeletion() == nil {
		return errand.Place{}
	}
	return place
}
