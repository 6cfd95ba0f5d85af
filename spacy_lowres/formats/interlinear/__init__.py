"""Interlinear text: Toolbox and FieldWorks."""
