package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"
)

// configure brings what the metadata mentions into line with it, and leaves the rest alone.
func (s awsSecret) configure(ctx context.Context, options metadata, policy *awsPolicy) (changed bool, err error) {
	steps := []func() (bool, error){
		func() (bool, error) { return s.setDetails(ctx, options) },
		func() (bool, error) { return s.setPolicy(ctx, policy) },
	}
	if options.Tags != nil {
		steps = append(steps, func() (bool, error) { return s.setTags(ctx, options.Tags) })
	}
	if options.ReplicationLocations != nil {
		steps = append(steps, func() (bool, error) { return s.setReplicas(ctx, options.ReplicationLocations) })
	}
	for _, step := range steps {
		wrote, err := step()
		if err != nil {
			return false, err
		}
		changed = changed || wrote
	}
	return changed, nil
}

func (s awsSecret) setDetails(ctx context.Context, options metadata) (bool, error) {
	const defaultKey = "alias/aws/secretsmanager" // which a description leaves out
	update := secretsmanager.UpdateSecretInput{SecretId: s.held.ARN}
	if options.Description != aws.ToString(s.held.Description) {
		update.Description = optional(options.Description)
	}
	if key := aws.ToString(s.held.KmsKeyId); options.KMSKeyID != key && (key != "" || options.KMSKeyID != defaultKey) {
		update.KmsKeyId = optional(options.KMSKeyID)
	}
	if update.Description == nil && update.KmsKeyId == nil {
		return false, nil
	}
	_, err := s.client.UpdateSecret(ctx, &update)
	return true, err
}

func (s awsSecret) tags() map[string]string {
	tags := map[string]string{}
	if s.held != nil {
		for _, tag := range s.held.Tags {
			tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
	}
	return tags
}

func tagList(tags map[string]string) (list []types.Tag) {
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, types.Tag{Key: &key, Value: new(tags[key])})
	}
	return list
}

func (s awsSecret) setTags(ctx context.Context, wanted map[string]string) (bool, error) {
	missing := maps.Clone(wanted)
	var surplus []string
	for key, value := range s.tags() {
		if want, listed := wanted[key]; listed && want == value {
			delete(missing, key)
		} else if !listed && !reservedTag(key) {
			surplus = append(surplus, key)
		}
	}
	var err error
	if len(surplus) > 0 {
		_, err = s.client.UntagResource(ctx, &secretsmanager.UntagResourceInput{SecretId: s.held.ARN, TagKeys: surplus})
	}
	if len(missing) > 0 && err == nil {
		_, err = s.client.TagResource(ctx, &secretsmanager.TagResourceInput{SecretId: s.held.ARN, Tags: tagList(missing)})
	}
	return len(surplus)+len(missing) > 0, err
}

func replicasIn(regions []string) (replicas []types.ReplicaRegionType) {
	for _, region := range regions {
		replicas = append(replicas, types.ReplicaRegionType{Region: &region})
	}
	return replicas
}

func (s awsSecret) setReplicas(ctx context.Context, wanted []string) (bool, error) {
	missing := slices.Clone(wanted)
	var surplus []string
	for _, replica := range s.held.ReplicationStatus {
		region := aws.ToString(replica.Region)
		missing = slices.DeleteFunc(missing, func(other string) bool { return other == region })
		if !slices.Contains(wanted, region) {
			surplus = append(surplus, region)
		}
	}
	var err error
	if len(surplus) > 0 {
		_, err = s.client.RemoveRegionsFromReplication(ctx, &secretsmanager.RemoveRegionsFromReplicationInput{SecretId: s.held.ARN, RemoveReplicaRegions: surplus})
	}
	if len(missing) > 0 && err == nil {
		_, err = s.client.ReplicateSecretToRegions(ctx, &secretsmanager.ReplicateSecretToRegionsInput{SecretId: s.held.ARN, AddReplicaRegions: replicasIn(missing)})
	}
	return len(surplus)+len(missing) > 0, err
}

type awsPolicy struct {
	text        string
	document    map[string]any
	blockPublic bool
}

// read returns nil if the metadata has no policy.
func (p *resourcePolicy) read(ctx context.Context, entry Entry) (*awsPolicy, error) {
	if p == nil {
		return nil, nil
	}
	if entry.ReadKey == nil {
		return nil, errors.New("metadata: a resource policy cannot be read for this push")
	}
	text, err := entry.ReadKey(ctx, p.Source.Kind, p.Source.Name, p.Source.Key)
	if err != nil {
		return nil, fmt.Errorf("reading the resource policy: %w", err)
	}
	policy := &awsPolicy{text: string(text), blockPublic: p.BlockPublicPolicy == nil || *p.BlockPublicPolicy}
	if !decodeJSON(text, &policy.document) {
		return nil, errors.New("the resource policy is not a JSON object")
	}
	return policy, nil
}

func (s awsSecret) setPolicy(ctx context.Context, policy *awsPolicy) (bool, error) {
	if policy == nil {
		return false, nil
	}
	current, err := s.client.GetResourcePolicy(ctx, &secretsmanager.GetResourcePolicyInput{SecretId: &s.name})
	if err != nil {
		return false, err
	}
	var document map[string]any
	if decodeJSON([]byte(aws.ToString(current.ResourcePolicy)), &document) && reflect.DeepEqual(document, policy.document) {
		return false, nil
	}
	_, err = s.client.PutResourcePolicy(ctx, &secretsmanager.PutResourcePolicyInput{
		SecretId: &s.name, ResourcePolicy: &policy.text, BlockPublicPolicy: &policy.blockPublic,
	})
	return true, err
}
