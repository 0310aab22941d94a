"""The platform as Pyodide provides it. No other subpackage imports `js` or `pyodide`."""
