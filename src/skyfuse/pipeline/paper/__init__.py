"""The recipe of Larrat and Sales 2025: all that it does otherwise than the default one."""
