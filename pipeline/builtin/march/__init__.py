"""March (HDU 3955): a unit crosses a hex map."""
