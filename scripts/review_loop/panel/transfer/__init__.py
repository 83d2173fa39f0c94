"""Moving the record from one ledger to another."""
