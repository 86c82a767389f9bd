package main

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/openapi"
	"github.com/garret-io/garret/server/internal/schema"
)

func (p *page) fields(message protoreflect.MessageDescriptor) {
	var rows [][]string
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		rows = append(rows, []string{fieldName(field), fieldType(field), fieldRules(schema.Rules(field)), comment(field)})
	}
	p.table([]string{"Field", "Type", "Rules", "Description"}, rows)
}

func fieldName(field protoreflect.FieldDescriptor) string {
	name := string(field.Name())
	if name == field.JSONName() || strings.EqualFold(strings.ReplaceAll(name, "_", ""), field.JSONName()) {
		return code(field.JSONName())
	}
	return code(field.JSONName()) + " (" + code(name) + ")"
}

// fieldType names the type that a field has in JSON.
func fieldType(field protoreflect.FieldDescriptor) string {
	if wrapped := schema.WrappedList(field); wrapped != nil {
		return "map of " + fieldType(wrapped)
	}
	value := valueType(schema.Element(field), schema.Rules(field))
	switch {
	case field.IsMap():
		return "map of " + value
	case field.IsList():
		return "list of " + value
	}
	return value
}

func valueType(element protoreflect.FieldDescriptor, rules *commonv1.Field) string {
	leaf := openapi.Leaf(element, rules)
	if leaf == nil {
		return messageName(element.Message())
	}
	switch leaf.Format {
	case "byte":
		return "base64"
	case "date-time":
		return "RFC 3339 time"
	case "int32", "int64":
		return leaf.Format
	}
	return leaf.Type[0]
}

// messageName links to Garret's messages. Those of others have no section.
func messageName(message protoreflect.MessageDescriptor) string {
	if strings.HasPrefix(string(message.FullName()), "garret.") {
		return link(message)
	}
	return code(string(message.FullName()))
}

func fieldRules(rules *commonv1.Field) string {
	if rules == nil {
		return ""
	}
	var phrases []string
	for _, rule := range []struct {
		applies bool
		phrase  string
	}{
		{rules.GetRequired(), "required"},
		{rules.GetFormat() != 0, ruleLink(rules.GetFormat())},
		{rules.GetKeyFormat() != 0, "keys: " + ruleLink(rules.GetKeyFormat())},
		{len(rules.GetAllowed()) > 0, "one of " + code(rules.GetAllowed()...)},
		{rules.Minimum != nil, fmt.Sprintf("at least %d", rules.GetMinimum())},
		{rules.GetMergeKey() != "", "merged by " + code(rules.GetMergeKey())},
		{rules.GetMergeAsSet(), "merged as a set"},
		{rules.GetEmitZero(), "sent even when empty"},
		{rules.GetSecret() != 0, "secret: " + ruleLink(rules.GetSecret())},
	} {
		if rule.applies {
			phrases = append(phrases, rule.phrase)
		}
	}
	return strings.Join(phrases, "; ")
}

func ruleLink(rule protoreflect.Enum) string {
	value := rule.Descriptor().Values().ByNumber(rule.Number())
	return linkAs(ruleName(value), value)
}

// ruleName turns FORMAT_DNS_LABEL into "dns label".
func ruleName(value protoreflect.EnumValueDescriptor) string {
	_, name, _ := strings.Cut(string(value.Name()), "_")
	return strings.ToLower(strings.ReplaceAll(name, "_", " "))
}
