package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/mysqltest"
)

// migrations read a MariaDB that they start. Its 5,000 members grow with -scale,
// up to 20.
var migrations = []workload{
	{
		name: "social", start: socialTarget, compared: commentsInContext,
		ours: migrateSocial(false, "--plan", "social-plan.yaml"), rivals: []rival{{"mysql into psql", pipeSocial}}, ratio: 1.5,
	},
	{
		name: "clone", start: fixture{name: "bare"}, compared: copiedRows,
		ours: migrateSocial(false, "--schema", socialSource), rivals: []rival{{"pgloader", pgloader}}, ratio: 2.5,
	},
}

var socialTarget = fixture{name: "social", steps: []baseline{script("baselines/social-postgres.sql", "")}}

// commentsInContext names each comment's author and subject without their ids,
// which the two ways choose differently. The pipe also renames users.
const commentsInContext = `(
	SELECT c.body, c.created_at, ltrim(author.email, 'x') AS author, p.type, p.content, ltrim(owner.email, 'x') AS owner
	FROM comments AS c
	JOIN users AS author ON author.id = c.user_id
	LEFT JOIN posts AS p ON c.commentable_type = 'Post' AND p.id = c.commentable_id
	JOIN users AS owner ON owner.id = coalesce(p.user_id, c.commentable_id))`

// copiedRows has the four tables in types that both ways can give, and the
// number of their indexes and foreign keys.
const copiedRows = `(
	SELECT id::int8, 0::int8 AS a, 0::int8 AS b, email || nick AS text, joined_at::timestamp FROM social.members
	UNION ALL SELECT id, member_id, 1, kind || content, posted_at::timestamp FROM social.posts
	UNION ALL SELECT id, member_id, post_id, message, posted_at::timestamp FROM social.post_comments
	UNION ALL SELECT id, member_id, profile_id, message, posted_at::timestamp FROM social.profile_comments
	UNION ALL SELECT count(*), 0, 0, 'indexes', NULL FROM pg_indexes WHERE schemaname = 'social'
	UNION ALL SELECT count(*), 0, 0, 'keys', NULL FROM pg_constraint WHERE connamespace = 'social'::regnamespace AND contype = 'f')`

const socialSource = "social"

// mariaDB is started by the first workload that needs it, and ends with this process.
var mariaDB *mysqltest.Server

// sources are the databases that it has.
var sources []string

func (b *bench) members() int { return max(int(5000*b.scale), 1) }

func (b *bench) socialFile(name string) string {
	return filepath.Join(b.scriptDir(), "baselines", name)
}

// socialURL returns the address of the source, with or without the changes that a catch-up follows.
func (b *bench) socialURL(changed bool) (string, error) {
	script, err := os.ReadFile(b.socialFile("social-mysql.sql"))
	if err != nil {
		return "", err
	}
	url, err := b.sourceURL(socialSource, fmt.Sprint("SET @members = ", b.members()), string(script))
	if err != nil {
		return "", err
	}
	return url, b.changeSocial(changed)
}

// sourceURL returns the URL of a database that the statements have filled, and leaves
// its password in the environment.
func (b *bench) sourceURL(database string, statements ...string) (_ string, err error) {
	ctx := context.Background()
	if mariaDB == nil {
		if mariaDB, err = mysqltest.Start(ctx, "--innodb-buffer-pool-size=2G", "--innodb-log-file-size=512M"); err != nil {
			return "", err
		}
	}
	if !slices.Contains(sources, database) {
		log.Printf("filling %s in MariaDB", database)
		if err := mariaDB.Exec(ctx, "", append([]string{"CREATE DATABASE " + database, "USE " + database}, statements...)...); err != nil {
			return "", err
		}
		sources = append(sources, database)
	}
	return strings.Replace(mariaDB.URL(database), ":"+mariaDB.Password, "", 1), os.Setenv("MYSQL_PWD", mariaDB.Password)
}

func mysqlArgs(client, database string) []string {
	return []string{client, "--no-defaults", "--skip-ssl", "-h", "127.0.0.1", "-P", fmt.Sprint(mariaDB.Port), "-u", mysqltest.User, database}
}

// migrateSocial does without TLS, as the other ways do.
func migrateSocial(changed bool, flags ...string) baseline {
	return func(b *bench, url string) ([]command, error) {
		source, err := b.socialURL(changed)
		args := []string{b.pgpour, "migrate", source + "?ssl-mode=disabled", "--db", url}
		return []command{{args: slices.Concat(args, flags, b.extraFlags), dir: b.socialFile("")}}, err
	}
}

func pipeSocial(b *bench, url string) ([]command, error) {
	client, clientErr := mysqltest.Program("mariadb")
	if _, err := b.socialURL(false); err != nil || clientErr != nil {
		return nil, errors.Join(err, clientErr)
	}
	args := []string{"bash", b.socialFile("social.sh"), fmt.Sprint(b.members()), b.psqlPath, url}
	return []command{{args: append(args, mysqlArgs(client, socialSource)...)}}, nil
}

func pgloader(b *bench, url string) ([]command, error) {
	source, err := b.socialURL(false)
	return []command{{args: []string{"pgloader", "--root-dir", b.workDir(), "--on-error-stop", source, url}}}, err
}
