"""Reading tables, and patching their cells.

Each format is one module with the functions of `table.Format`: csvfile.py, workbook.py, jsonfile.py and parquet.py.
exports.py says where an annotation tool keeps its labels, in any of them. table.py is the way in.
"""
