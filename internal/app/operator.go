package app

import (
	"context"
	"os"
	"path/filepath"

	"orderd/internal/auth"
)

// FirstOperator is made when orderd starts on an embedded database that has no operator.
const FirstOperator = "admin"

func (s Storage) passwordPath() string { return filepath.Join(s.Data, "console-password") }

// PasswordFile is where the first operator's password is, or "" if it is not on file.
func (s Storage) PasswordFile() string {
	if _, err := os.Stat(s.passwordPath()); err != nil || s.MySQL != "" {
		return ""
	}
	return s.passwordPath()
}

// ForgetPassword deletes the file of an operator whose password no longer works, if they have one.
func (s Storage) ForgetPassword(operator string) error {
	if file := s.PasswordFile(); file != "" && operator == FirstOperator {
		return os.Remove(file)
	}
	return nil
}

// ensureOperator writes the file before the row, so that no crash leaves an operator whom nobody can be.
func (a *App) ensureOperator(ctx context.Context) error {
	if !a.DB.Embedded() || a.Settings.throwaway {
		return nil
	}
	operators, err := auth.ListOperators(ctx, a.DB)
	if err != nil {
		return err
	}
	if len(operators) > 0 {
		return nil
	}
	password, err := secretOnFile(a.Settings.Storage.passwordPath(), auth.NewPassword)
	if err != nil {
		return err
	}
	err = auth.CreateOperator(ctx, a.DB, FirstOperator, auth.Admin, password)
	if operators, _ := auth.ListOperators(ctx, a.DB); len(operators) > 0 {
		return nil // It was made here, or by an instance that started at the same moment.
	}
	return err
}
