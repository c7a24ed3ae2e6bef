package kubectl

import (
	"fmt"
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"
)

// The constructors below keep each default and its description in one place.

type schemaMap = map[string]*schema.Schema

func merged(parts ...schemaMap) schemaMap {
	all := schemaMap{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

func attribute(kind schema.ValueType, description string) *schema.Schema {
	s := &schema.Schema{Type: kind, Description: description}
	if kind == schema.TypeList || kind == schema.TypeMap {
		s.Elem = &schema.Schema{Type: schema.TypeString}
	}
	return s
}

func required(description string) *schema.Schema {
	s := attribute(schema.TypeString, description)
	s.Required = true
	return s
}

func optional(kind schema.ValueType, description string) *schema.Schema {
	s := attribute(kind, description)
	s.Optional = true
	return s
}

func computed(kind schema.ValueType, description string) *schema.Schema {
	s := attribute(kind, description)
	s.Computed = true
	return s
}

func withDefault(kind schema.ValueType, fallback any, description string) *schema.Schema {
	s := optional(kind, fmt.Sprintf("%s Defaults to `%v`.", description, fallback))
	s.Default = fallback
	return s
}

func flag(fallback bool, description string) *schema.Schema {
	return withDefault(schema.TypeBool, fallback, description)
}

// choice takes one of the options, and by default the first.
func choice(description string, options ...string) *schema.Schema {
	s := withDefault(schema.TypeString, options[0], description)
	s.ValidateFunc = validation.StringInSlice(options, false)
	return s
}

func sensitive(s *schema.Schema) *schema.Schema {
	s.Sensitive = true
	return s
}

func block(description string, fields schemaMap) *schema.Schema {
	return &schema.Schema{Type: schema.TypeList, Optional: true, Description: description, Elem: &schema.Resource{Schema: fields}}
}

const (
	defaultTimeout      = 10 * time.Minute
	defaultReadTimeout  = 5 * time.Minute
	timeoutsDescription = "How long each operation may take, retries and waits included."
)

func describeTimeout(name string, fallback time.Duration) string {
	return fmt.Sprintf("Time allowed to %s, such as `90s` or `1h`. Defaults to `%.0fm`.", name, fallback.Minutes())
}

func resourceTimeouts() *schema.ResourceTimeout {
	return &schema.ResourceTimeout{Create: new(defaultTimeout), Update: new(defaultTimeout), Delete: new(defaultTimeout)}
}
