// Package sql embeds the schema migrations, one folder per engine. A released migration is never edited.
package sql

import "embed"

//go:embed mysql/*.sql sqlite/*.sql
var Migrations embed.FS
