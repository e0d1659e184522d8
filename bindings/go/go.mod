module gyre

go 1.21
