package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"

	"github.com/pgpour/pgpour/internal/portal"
	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/report"
)

// A userCommand is one run of a subcommand of user.
type userCommand struct {
	out      *output
	pool     *pgxpool.Pool
	accounts *account.Store
	name     string

	db, org, url                                string
	supervisor, reviewer, passwordStdin, revoke bool
}

// userResult is what --json prints for one account.
type userResult struct {
	Name  string `json:"name"`
	Link  string `json:"link,omitempty"`
	Token string `json:"token,omitempty"`
}

func newUserCommand(out *output) *cobra.Command {
	u := &userCommand{out: out}
	cmd := &cobra.Command{
		Use: "user", Short: "Manage the portal's accounts",
		Example: `  pgpour user add amina --org north --url https://survey.example.org
  pgpour user token amina
  pgpour user reset amina --url https://survey.example.org
  pgpour user list
  pgpour user remove amina`,
		Args: arguments(0, "pgpour user add|reset|token|list|remove"),
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().AddFlagSet(commonFlags(&u.db, out).FlagSet)
	add := u.subcommand("add NAME --org ORG", "Add an account, and print a link at which its owner chooses a password", u.add)
	add.Flags().StringVar(&u.org, "org", "", "the account's `ORG`, spelled as the datasets' owner columns have it")
	add.Flags().BoolVar(&u.supervisor, "supervisor", false, "let the account see who has delivered what")
	add.Flags().BoolVar(&u.reviewer, "reviewer", false, "let the account see every organisation's rows, and approve or return them; it changes none")
	reset := u.subcommand("reset NAME", "End an account's password and sessions, and print a link at which to choose a new one", u.reset)
	for _, c := range []*cobra.Command{add, reset} {
		c.Flags().BoolVar(&u.passwordStdin, "password-stdin", false, "read the password from standard input, and print no link")
		c.Flags().StringVar(&u.url, "url", "http://127.0.0.1:8080", "the portal's `URL`, for the link")
	}
	token := u.subcommand("token NAME", "Print a new token for the API", u.token)
	token.Flags().BoolVar(&u.revoke, "revoke", false, "end all of the account's tokens instead")
	cmd.AddCommand(add, reset, token,
		u.subcommand("list", "List the accounts", u.list),
		u.subcommand("remove NAME", "Remove an account; its uploads stay", u.remove))
	return cmd
}

func (u *userCommand) subcommand(use, short string, run func(context.Context) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: arguments(strings.Count(use, "NAME"), "pgpour user "+use),
		RunE: func(cmd *cobra.Command, args []string) error {
			pool, err := connectQueue(cmd.Context(), u.db, 2, u.out)
			if err != nil {
				return err
			}
			defer disconnect(pool)
			u.pool, u.accounts, u.name = pool, account.NewStore(pool), strings.Join(args, "")
			return run(cmd.Context())
		},
	}
}

func (u *userCommand) add(ctx context.Context) error {
	password, err := u.readPassword()
	if err != nil {
		return err
	}
	a := account.Account{Name: u.name, Org: u.org, Supervisor: u.supervisor, Reviewer: u.reviewer}
	if err := portal.Admit(ctx, u.pool, a); err != nil {
		return err
	}
	if err := u.accounts.Add(ctx, a); err != nil {
		return err
	}
	return u.setPassword(ctx, password)
}

func (u *userCommand) reset(ctx context.Context) error {
	password, err := u.readPassword()
	if err != nil {
		return err
	}
	return u.setPassword(ctx, password)
}

// readPassword returns "" unless --password-stdin is given.
func (u *userCommand) readPassword() (string, error) {
	if !u.passwordStdin {
		return "", nil
	}
	line, err := bufio.NewReader(io.LimitReader(os.Stdin, 4096)).ReadString('\n')
	if err != nil && err != io.EOF { //nolint:errorlint // as Read returns it
		return "", err
	}
	password := strings.TrimRight(line, "\r\n")
	if err := account.CheckPassword(password); err != nil {
		return "", report.Usagef("%v", err)
	}
	return password, nil
}

func (u *userCommand) setPassword(ctx context.Context, password string) error {
	if password != "" {
		return u.tell(u.accounts.SetPassword(ctx, u.name, password), userResult{}, "%s can sign in with that password.")
	}
	secret, err := u.accounts.StartReset(ctx, u.name)
	link := strings.TrimSuffix(u.url, "/") + "/reset/" + secret
	return u.tell(err, userResult{Link: link}, "%s chooses a password at this link, which works once, within three days:")
}

func (u *userCommand) token(ctx context.Context) error {
	if u.revoke {
		return u.tell(u.accounts.RevokeTokens(ctx, u.name), userResult{}, "%s has no tokens now.")
	}
	token, err := u.accounts.NewToken(ctx, u.name)
	return u.tell(err, userResult{Token: token}, "A new token for %s, which is shown only now:")
}

func (u *userCommand) remove(ctx context.Context) error {
	return u.tell(u.accounts.Remove(ctx, u.name), userResult{}, "Removed %s.")
}

// tell reports what was done, unless it failed. A secret is alone on standard output.
func (u *userCommand) tell(err error, result userResult, message string) error {
	if err != nil {
		return err
	}
	u.out.say(message, u.name)
	result.Name = u.name
	secret := result.Link + result.Token
	if u.out.json {
		u.out.printJSON(result)
	} else if secret != "" {
		u.out.print("%s", secret)
	}
	return nil
}

func (u *userCommand) list(ctx context.Context) error {
	all, err := u.accounts.List(ctx)
	if err != nil {
		return err
	}
	if u.out.json {
		u.out.printJSON(struct {
			Users []account.Listed `json:"users"`
		}{all})
		return nil
	}
	table := tabwriter.NewWriter(u.out.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tORGANISATION\tSUPERVISOR\tPASSWORD\tTOKENS\tREVIEWER")
	yes := map[bool]string{true: "yes", false: "no"}
	for _, a := range all {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%s\n", a.Name, a.Org, yes[a.Supervisor], yes[a.HasPassword], a.Tokens, yes[a.Reviewer])
	}
	return table.Flush()
}
