"""The full-screen inspector: screens load data and pass it down, widgets post messages up."""
